---
- name: Install ufw
  ansible.builtin.import_role:
    name: clawfleet.sandbox.common
    rolespec_validate: false
  vars:
    common_packages: "{{ query('clawfleet.sandbox.step_packages', 'firewall') }}"

- name: Run ufw
  ansible.builtin.import_tasks: steps/firewall.yml
