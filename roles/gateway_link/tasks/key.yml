---
- name: Install OpenSSL
  ansible.builtin.import_role:
    name: clawfleet.sandbox.common
    rolespec_validate: false
  vars:
    common_packages: "{{ query('clawfleet.sandbox.step_packages', 'link_key') }}"

- name: Make the key
  ansible.builtin.import_tasks: steps/link_key.yml
