---
- name: Install the engine, unless there is one, and the libraries that drive it
  ansible.builtin.import_role:
    name: clawfleet.sandbox.common
    rolespec_validate: false
  vars:
    common_packages: "{{ query('clawfleet.sandbox.step_packages', 'engine', 'networks') }}"

- name: Run Docker
  ansible.builtin.import_tasks: steps/engine.yml

- name: Make the networks
  ansible.builtin.import_tasks: steps/networks.yml
