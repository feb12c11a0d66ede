---
- name: Try the config out
  ansible.builtin.import_tasks: steps/config_trial.yml
