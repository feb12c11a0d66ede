---
- name: Serve agents
  ansible.builtin.import_tasks: sshd.yml

- name: Admit agents
  ansible.builtin.import_tasks: accounts.yml
