---
- name: Check the inventory
  hosts: "{{ ['openclaw_gateways', 'shared_vps'] | select('in', groups) | list or 'localhost' }}"
  gather_facts: false
  any_errors_fatal: true
  tags: [always]
  tasks:
    - name: Read, check and plan  # noqa: run-once[task]
      clawfleet.sandbox.fleet_plan:
        need_secrets: true
      run_once: true

    - name: Refuse to guess which hosts to restore  # noqa: run-once[task]
      ansible.builtin.fail:
        msg: >-
          Name the hosts to restore, as in -e restore_hosts={{ ansible_play_hosts_all[0] }}.
          This run has {{ ansible_play_hosts_all | join(', ') }}.
      vars:
        __fleet_named: "{{ query('ansible.builtin.inventory_hostnames', restore_hosts | default('!all', true)) }}"
      when: __fleet_named | length == 0 or __fleet_named is not subset(ansible_play_hosts_all)
      run_once: true

- name: Put the data back
  hosts: "{{ restore_hosts | default('!all', true) }}"
  gather_facts: false
  become: true
  any_errors_fatal: true
  tags: [always]
  vars_files: [vars/from_plan.yml]
  vars:
    __fleet_folder: "{{ '' if restore_from | default('') else backup_dir | default('~/clawfleet-backups', true) }}"
  module_defaults:
    clawfleet.sandbox.fleet_restore:
      src: "{{ restore_file | default('', true) or __fleet_folder or omit }}"
      remote: "{{ restore_from | default(omit, true) }}"
      identity: "{{ restore_identity | default(omit, true) }}"
      replace: "{{ restore_replace | default(false) }}"
  environment: "{{ lookup('clawfleet.sandbox.host_plan', 'run') }}"
  tasks:
    - name: Check that the host can be used
      clawfleet.sandbox.host_info:
        fleet: "{{ fleet_name if 'gateway' in __fleet_plan else omit }}"

    - name: Verify every archive before any host changes
      clawfleet.sandbox.fleet_restore:
      check_mode: true
      diff: false
      changed_when: false
      when: not ansible_check_mode

    - name: Restore under a claim
      block:
        - name: Claim the host
          ansible.builtin.import_tasks: tasks/lock_host.yml

        - name: Unpack the archive
          clawfleet.sandbox.fleet_restore:
          register: fleet_restore_result
      always:
        - name: Give the hosts back
          ansible.builtin.import_tasks: tasks/unlock_all.yml

    - name: Say what was restored
      ansible.builtin.debug:
        msg: |-
          {{ fleet_restore_result['archive'] }}, made {{ fleet_restore_result['made'] }}
          {% if __fleet_settings['fleet_backups'] and not fleet_restore_result['signed'] %}
          It has no signature, so only the place where you kept it vouches for it.
          {% endif %}
          {% if not fleet_restore_result['needed'] %}
          It was restored before, so the data stays as it is now. To restore it again, add -e restore_replace=true.
          {% endif %}
          {% for path in fleet_restore_result['moved_aside'] %}
          Moved aside, for you to delete: {{ path }}
          {% endfor %}

# On every host, because a replacement has a new tailnet address, which the others must learn.
- name: Build the fleet around it
  ansible.builtin.import_playbook: site.yml
