---
- name: Install nftables
  ansible.builtin.import_role:
    name: clawfleet.sandbox.common
    rolespec_validate: false
  vars:
    common_packages: "{{ query('clawfleet.sandbox.step_packages', 'fence') }}"

- name: Load the fence
  ansible.builtin.import_tasks: steps/fence.yml
