---
- name: Start from three bare hosts
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Bring the lab up (a first build takes minutes) and reset its hosts
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, lab, "{{ item }}"]
        chdir: "{{ playbook_dir }}/../../tests"
      loop: [up, reset]
      changed_when: true
