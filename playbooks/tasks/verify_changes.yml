---
- name: Probe the changed agents
  ansible.builtin.import_tasks: probe.yml
  vars:
    __fleet_in_full: false

- name: Compare it with the plan
  clawfleet.sandbox.fleet_report:
    hosts: ["{{ inventory_hostname }}"]
  become: false
