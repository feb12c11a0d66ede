---
- name: Install OpenClaw
  ansible.builtin.import_tasks: install.yml

- name: Run the gateway
  ansible.builtin.import_tasks: gateway.yml
