---
- name: Lock OpenClaw and its plugins
  # With no such hosts the play would be skipped in silence.
  hosts: "{{ ['openclaw_gateways'] | select('in', groups) | list or 'localhost' }}"
  # Each gateway then finds the locks that were made for those before it.
  serial: 1
  gather_facts: false
  become: false
  tags: [always]
  tasks:
    - name: Check that there is a gateway
      ansible.builtin.fail:
        msg: The inventory has no host in the group openclaw_gateways. Pass yours with -i.
      when: "'openclaw_gateways' not in group_names"

    - name: Resolve what has no lock yet (a release takes a minute or two)
      clawfleet.sandbox.fleet_lock:
        version: "{{ version | default(omit, true) }}"
        refresh: "{{ lock_refresh | default(false) }}"
        run_on: "{{ lock_on | default(omit, true) }}"
      register: __fleet_lock

    - name: Say what is locked
      ansible.builtin.debug:
        msg: "{{ __fleet_lock['outcome'] + (['Commit the new locks.'] if __fleet_lock is changed else []) }}"
