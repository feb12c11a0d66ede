---
- name: Run the gateway
  ansible.builtin.import_tasks: steps/gateway.yml
