---
- name: Install what OpenClaw needs
  ansible.builtin.import_role:
    name: clawfleet.sandbox.common
    rolespec_validate: false
  vars:
    common_packages: "{{ query('clawfleet.sandbox.step_packages', 'install') }}"

- name: Install OpenClaw
  ansible.builtin.import_tasks: steps/install.yml
