---
- name: Build the fleet from the clone
  ansible.builtin.import_playbook: ../../site.yml
