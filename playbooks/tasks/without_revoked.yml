---
# A mark on any one host counts for all.
- name: Plan again without the agents that hosts have marked  # noqa: run-once[task]
  clawfleet.sandbox.fleet_plan:
  run_once: true
  become: false
  when: >-
    ansible_play_hosts | map('extract', hostvars, 'common_host') | map(attribute='revoked', default={})
    | select | list | length > 0
