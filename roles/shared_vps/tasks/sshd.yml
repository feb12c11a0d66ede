---
- name: Install what the VPS needs
  ansible.builtin.import_role:
    name: clawfleet.sandbox.common
    rolespec_validate: false
  vars:
    common_packages: "{{ query('clawfleet.sandbox.step_packages', 'sshd') }}"

- name: Run the sshd
  ansible.builtin.import_tasks: steps/sshd.yml
