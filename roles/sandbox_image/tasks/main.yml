---
- name: Install what builds images
  ansible.builtin.import_role:
    name: clawfleet.sandbox.common
    rolespec_validate: false
  vars:
    common_packages: "{{ query('clawfleet.sandbox.step_packages', 'images') }}"

- name: Build the images
  ansible.builtin.import_tasks: steps/images.yml
