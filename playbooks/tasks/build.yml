---
- name: Forget the passes of agents that are about to change, in case the run gets no further
  ansible.builtin.import_tasks: record.yml
  when: common_host['verified'] | length > 0 and not ansible_check_mode

- name: Take the steps that are due
  ansible.builtin.import_tasks: ../steps/build.yml
