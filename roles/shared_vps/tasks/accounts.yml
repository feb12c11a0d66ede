---
- name: Make the accounts
  ansible.builtin.import_tasks: steps/accounts.yml
