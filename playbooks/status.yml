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

- name: Show the fleet's status
  hosts: "{{ ['openclaw_gateways', 'shared_vps'] | select('in', groups) | list or '!all' }}"
  gather_facts: false
  become: true
  vars_files: [vars/from_plan.yml]
  tags: [always]
  tasks:
    - name: Look at the host  # noqa: ignore-errors
      ansible.builtin.import_tasks: tasks/preflight.yml
      # The report names a host that gave no answer.
      ignore_errors: true
      ignore_unreachable: true

    - name: Leave out revoked agents
      ansible.builtin.import_tasks: tasks/without_revoked.yml

    - name: Ask the hosts that answer
      when: common_host is reachable and common_host is succeeded
      ignore_errors: true  # noqa: ignore-errors
      ignore_unreachable: true
      block:
        - name: Find drift
          ansible.builtin.import_tasks: tasks/survey.yml

        - name: Read versions and health
          clawfleet.sandbox.host_status_info:
            user: "{{ __fleet_settings['openclaw_user'] | default(omit) }}"
            fleet: "{{ fleet_name }}"
            releases: "{{ 'gateway' in __fleet_plan and status_releases | default(false) | bool }}"
            npm_registry: "{{ __fleet_settings['openclaw_npm_registry'] | default(omit, true) }}"
          register: fleet_status_result

    - name: Report  # noqa: run-once[task]
      clawfleet.sandbox.fleet_status:
        hosts: "{{ ansible_play_hosts_all }}"
        json_file: "{{ status_json | default(omit, true) }}"
      run_once: true
      become: false
