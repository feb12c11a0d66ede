---
- name: Give the host back
  ansible.builtin.import_tasks: unlock.yml
  when: __fleet_claim is defined

# Ansible runs nothing more for a host that once was unreachable, though it may answer again by now.
- name: Let other runs in on the hosts that dropped out  # noqa: run-once[task] ignore-errors
  clawfleet.sandbox.run_lock:
    fleet: "{{ fleet_name }}"
    state: absent
  delegate_to: "{{ item }}"
  loop: >-
    {{ ansible_play_hosts_all | difference(ansible_play_hosts) | map('extract', hostvars)
       | selectattr('__fleet_claim', 'defined') | map(attribute='inventory_hostname') }}
  run_once: true
  ignore_errors: true
  ignore_unreachable: true
  when: not ansible_check_mode
