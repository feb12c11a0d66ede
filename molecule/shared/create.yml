---
- name: Start from three bare hosts
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Make a new lab (a first build takes minutes)
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, lab, reset]
        chdir: "{{ playbook_dir }}/../../tests"
      changed_when: true
