---
- name: Keep other runs out
  clawfleet.sandbox.run_lock:
    fleet: "{{ fleet_name }}"
    force: "{{ fleet_unlock | default(false) }}"
    surveyed_after: "{{ common_host['last_visit'] | default(omit) }}"
  register: __fleet_claim
  when: not ansible_check_mode
