---
- name: Remove old networks
  ansible.builtin.import_tasks: steps/old_networks.yml
