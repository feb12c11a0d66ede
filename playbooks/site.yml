---
# No serial here, so that run_once means once; and not localhost, which --limit would skip.
- name: Check the inventory and plan the fleet
  hosts: "{{ ['openclaw_gateways', 'shared_vps'] | select('in', groups) | list or 'localhost' }}"
  gather_facts: false
  any_errors_fatal: true
  tags: [always]
  tasks:
    - name: Read, check and plan  # noqa: run-once[task]
      clawfleet.sandbox.fleet_plan:
        need_secrets: true
      run_once: true

# Here the lookup is loaded in Ansible's main process. Otherwise each task would compile it anew for each host.
- name: Survey the hosts
  hosts: "{{ lookup('clawfleet.sandbox.host_plan', 'members') }}"
  gather_facts: false
  become: true
  vars_files: [vars/from_plan.yml]
  tags: [always]
  tasks:
    - name: Look at the host
      ansible.builtin.import_tasks: tasks/preflight.yml

    - name: Leave out revoked agents
      ansible.builtin.import_tasks: tasks/without_revoked.yml

    - name: Copy their marks to hosts that lack them
      clawfleet.sandbox.agent_revocation:
        marks: "{{ __fleet_plan['revoked'] }}"
        fleet: "{{ fleet_name }}"
      when: __fleet_plan['revoked'] != common_host['revoked'].get(fleet_name, [])

    - name: Survey it
      ansible.builtin.import_tasks: tasks/survey.yml
      when: __fleet_settings['fleet_survey']

    - name: Pick the hosts that have work, and among them the gateways to upgrade
      ansible.builtin.group_by:
        key: "{{ __fleet_upgrading | ternary('fleet_upgrades', 'fleet_with_work') }}"
        parents: "{{ __fleet_upgrading | ternary('fleet_with_work', 'all') }}"
      vars:
        __fleet_upgrading: "{{ lookup('clawfleet.sandbox.host_plan', 'upgrading') }}"
      changed_when: false
      when: __fleet_due | length > 0

# The next three plays include their tasks, so that a run with nothing to change does not load the roles.
# Ansible ends the run on the spot when all of a batch fails, so no host holds a claim while it waits for another batch.
- name: Upgrade the gateways, one at a time
  hosts: "{{ 'openclaw_gateways:&fleet_upgrades' if 'fleet_upgrades' in groups else '!all' }}"
  serial: 1
  gather_facts: false
  become: true
  vars_files: [vars/from_plan.yml]
  environment: "{{ lookup('clawfleet.sandbox.host_plan', 'run') }}"
  tags: [gateways]
  tasks:
    - name: Upgrade under a claim
      block:
        - name: Claim the gateway
          ansible.builtin.import_tasks: tasks/lock_host.yml

        - name: Upgrade the gateway
          ansible.builtin.include_tasks: tasks/upgrade.yml
      always:
        - name: Give the gateway back
          ansible.builtin.import_tasks: tasks/unlock.yml

- name: Prepare the hosts that have work
  hosts: "{{ ['fleet_with_work'] | select('in', groups) | list or '!all' }}"
  gather_facts: false
  become: true
  vars_files: [vars/from_plan.yml]
  environment: "{{ lookup('clawfleet.sandbox.host_plan', 'run') }}"
  tasks:
    - name: Claim the host
      ansible.builtin.import_tasks: tasks/claim.yml
      tags: [always]

    - name: Prepare under the claim
      block:
        - name: Check, join and prepare the host
          ansible.builtin.include_tasks: steps/prepare.yml
          when: "'prepare' in lookup('clawfleet.sandbox.host_plan', 'phases')"
          tags: [always]

        - name: Give it back until its turn
          ansible.builtin.import_tasks: tasks/unlock.yml
          when: __fleet_in_batches
          tags: [always]
      rescue:
        - name: Give up on the host
          ansible.builtin.import_tasks: tasks/give_up.yml
          tags: [always]

- name: Build the gateways
  hosts: "{{ __fleet_rollout['hosts'] }}"
  serial: "{{ __fleet_rollout['serial'] }}"
  max_fail_percentage: "{{ __fleet_rollout['max_fail_percentage'] }}"
  gather_facts: false
  become: true
  vars_files: [vars/from_plan.yml]
  vars:
    __fleet_rollout: "{{ lookup('clawfleet.sandbox.rollout') }}"
  environment: "{{ lookup('clawfleet.sandbox.host_plan', 'run') }}"
  tags: [gateways]
  tasks:
    - name: Leave a VPS be
      ansible.builtin.meta: end_host
      when: "'openclaw_gateways' not in group_names"
      tags: [always]

    - name: Build under a claim
      block:
        - name: Claim the gateway for its turn
          ansible.builtin.import_tasks: tasks/claim.yml
          when: __fleet_in_batches

        - name: Build the gateway
          ansible.builtin.include_tasks: tasks/build.yml

        - name: Give it back after its turn
          ansible.builtin.import_tasks: tasks/unlock.yml
          when: __fleet_in_batches
      rescue:
        - name: Give up on the gateway
          ansible.builtin.import_tasks: tasks/give_up.yml

- name: Admit the agents, and verify
  hosts: "{{ ['openclaw_gateways', 'shared_vps'] | select('in', groups) | list or '!all' }}"
  gather_facts: false
  become: true
  vars_files: [vars/from_plan.yml]
  vars:
    __fleet_in_full: false
  tasks:
    - name: Finish under the claims
      block:
        - name: Admit the agents to the shared VPS, and keep the timers
          ansible.builtin.include_tasks: tasks/admit.yml
          when: "'fleet_with_work' in group_names and 'admit' in lookup('clawfleet.sandbox.host_plan', 'phases')"
          tags: [always]

        - name: Verify the agents that changed, or have not passed yet
          ansible.builtin.include_tasks: tasks/verify_due.yml
          when:
            - "'openclaw_gateways' in group_names and not ansible_check_mode"
            - __fleet_settings['fleet_verify'] and lookup('clawfleet.sandbox.host_plan', 'needs_verifying')
          tags: [always]
      always:
        - name: Give the hosts back
          ansible.builtin.import_tasks: tasks/unlock_all.yml
          tags: [always]

    - name: Report
      tags: [always]
      become: false
      run_once: true  # noqa: run-once[task]
      block:
        - name: Compare what was found with the plan
          clawfleet.sandbox.fleet_report:
            hosts: "{{ __fleet_probed }}"
            brief: true
          vars:
            __fleet_probed: >-
              {{ ansible_play_hosts | map('extract', hostvars) | selectattr('fleet_verify_result', 'defined')
                 | rejectattr('fleet_verify_result', 'skipped') | map(attribute='inventory_hostname') }}
          when: __fleet_probed | length > 0
      always:
        - name: Say what the run did
          ansible.builtin.debug:
            msg: "{{ lookup('clawfleet.sandbox.host_plan', 'outcome') }}"
          vars:
            __fleet_closing: true
