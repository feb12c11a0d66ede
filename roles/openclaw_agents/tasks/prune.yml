---
- name: Remove old keys
  ansible.builtin.import_tasks: steps/old_keys.yml
