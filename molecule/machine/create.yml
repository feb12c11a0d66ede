---
- name: Start from the built fleet, with two hosts as machines
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Boot them in a new lab (if the cache lacks their disks, a build takes minutes)
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, harness.machine]
        chdir: "{{ playbook_dir }}/../../tests"
      changed_when: true
