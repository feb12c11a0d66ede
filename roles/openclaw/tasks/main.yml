---
- name: Upgrade a gateway that runs an earlier version
  ansible.builtin.import_tasks: upgrade.yml

- name: Install OpenClaw
  ansible.builtin.import_tasks: install.yml

- name: Run the gateway
  ansible.builtin.import_tasks: gateway.yml
