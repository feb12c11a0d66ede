---
- name: Start from one built gateway
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Restore it into a new lab (if the cache lacks it, a build takes minutes)
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, harness.solo]
        chdir: "{{ playbook_dir }}/../../tests"
      changed_when: true
