---
- name: Keep other runs out
  clawfleet.sandbox.run_lock:
    fleet: "{{ fleet_name }}"
    force: "{{ fleet_unlock | default(false) }}"
  when: not ansible_check_mode
