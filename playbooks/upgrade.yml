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

- name: Look at the hosts
  hosts: openclaw_gateways:shared_vps
  gather_facts: false
  become: true
  vars_files: [vars/from_plan.yml]
  tasks:
    - name: Check that the host can be used
      clawfleet.sandbox.host_info:
        fleet: "{{ fleet_name if 'gateway' in __fleet_plan else omit }}"
        user: "{{ __fleet_settings['openclaw_user'] | default(omit) }}"
      register: common_host

    - name: Leave out revoked agents
      ansible.builtin.import_tasks: tasks/without_revoked.yml

- name: Upgrade the gateways, one at a time
  hosts: openclaw_gateways
  serial: 1
  any_errors_fatal: true
  gather_facts: false
  become: true
  vars_files: [vars/from_plan.yml]
  tasks:
    - name: Upgrade the gateway
      ansible.builtin.import_tasks: tasks/upgrade.yml
