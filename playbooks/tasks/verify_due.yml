---
- name: Verify the agents that are due
  ansible.builtin.import_tasks: probe.yml
  tags: [always]

- name: Spare the next run those that passed
  ansible.builtin.import_tasks: record.yml
  when: fleet_verify_result is reachable
  tags: [always]
