---
- name: Build the fleet
  ansible.builtin.import_playbook: clawfleet.sandbox.site
