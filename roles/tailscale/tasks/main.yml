---
- name: Install what Tailscale's source needs
  ansible.builtin.import_role:
    name: clawfleet.sandbox.common
    rolespec_validate: false
  vars:
    common_packages: "{{ query('clawfleet.sandbox.step_packages', 'tailscale') }}"

- name: Join the tailnet
  ansible.builtin.import_tasks: join.yml
