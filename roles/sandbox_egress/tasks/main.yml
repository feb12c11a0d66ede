---
- name: Install Squid, and HAProxy for credentials
  ansible.builtin.import_role:
    name: clawfleet.sandbox.common
    rolespec_validate: false
  vars:
    common_packages: "{{ query('clawfleet.sandbox.step_packages', 'proxies') }}"

- name: Run the proxies
  ansible.builtin.import_tasks: steps/proxies.yml
