---
- name: Let other runs in
  clawfleet.sandbox.run_lock:
    fleet: "{{ fleet_name }}"
    state: absent
  when: not ansible_check_mode
