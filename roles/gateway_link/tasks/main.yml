---
- name: Install what the link needs
  ansible.builtin.import_role:
    name: clawfleet.sandbox.common
    rolespec_validate: false
  vars:
    common_packages: "{{ query('clawfleet.sandbox.step_packages', 'link') }}"

- name: Make the link
  ansible.builtin.import_tasks: steps/link.yml
