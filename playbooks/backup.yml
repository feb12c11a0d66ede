---
- name: Check the inventory
  hosts: "{{ ['openclaw_gateways', 'shared_vps'] | select('in', groups) | list or 'localhost' }}"
  gather_facts: false
  any_errors_fatal: true
  tags: [always]
  tasks:
    - name: Read, check and plan  # noqa: run-once[task]
      clawfleet.sandbox.fleet_plan:
      run_once: true

- name: Back the hosts up
  hosts: "{{ ['openclaw_gateways', 'shared_vps'] | select('in', groups) | list or '!all' }}"
  gather_facts: false
  become: true
  tasks:
    - name: Make an archive, copy it here and verify it
      clawfleet.sandbox.fleet_backup:
        dest: "{{ backup_dir | default('~/clawfleet-backups', true) }}"
        keep: "{{ backup_keep | default(0, true) }}"
      register: fleet_backup_result

    - name: Say where it is
      ansible.builtin.debug:
        msg: "{{ fleet_backup_result['archive'] }} ({{ fleet_backup_result['size'] | human_readable }})"
      when: not ansible_check_mode
