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

- name: Prove what each sandbox reaches
  hosts: "{{ ['openclaw_gateways', 'shared_vps'] | select('in', groups) | list or '!all' }}"
  gather_facts: false
  become: true
  vars_files: [vars/from_plan.yml]
  vars:
    __fleet_in_full: true
  tasks:
    - name: Look at the host
      clawfleet.sandbox.host_info:
        user: "{{ __fleet_settings['openclaw_user'] | default(omit) }}"
      register: common_host
      ignore_unreachable: true

    - name: Leave out revoked agents
      ansible.builtin.import_tasks: tasks/without_revoked.yml

    - name: Probe the hosts
      ansible.builtin.import_tasks: tasks/probe.yml
      when: common_host is reachable and ('gateway' not in __fleet_plan or common_host['user'] is not none)

    - name: Compare it all with the plan  # noqa: run-once[task]
      clawfleet.sandbox.fleet_report:
        hosts: "{{ ansible_play_hosts_all }}"
        report_dir: "{{ report_dir | default('report') }}"
      run_once: true
      become: false
