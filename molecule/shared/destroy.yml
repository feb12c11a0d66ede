---
- name: Remove the lab
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Take the lab down, and keep its cache
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, lab, down]
        chdir: "{{ playbook_dir }}/../../tests"
      changed_when: true
