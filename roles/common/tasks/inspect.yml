---
- name: Check that the host can be used
  clawfleet.sandbox.host_info:
  register: common_host
