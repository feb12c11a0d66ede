---
- name: Check the inventory and plan the fleet
  hosts: "{{ ['openclaw_gateways', 'shared_vps'] | select('in', groups) | list or 'localhost' }}"
  gather_facts: false
  any_errors_fatal: true
  tags: [always]
  tasks:
    - name: Read, check and plan  # noqa: run-once[task]
      clawfleet.sandbox.fleet_plan:
      run_once: true

    - name: Say what is to be rotated  # noqa: run-once[task]
      ansible.builtin.debug:
        msg: "{{ lookup('clawfleet.sandbox.rotation_step', 'kinds') | join(', ') }}"
      run_once: true

# Every path works between any two of these tasks, whichever hosts got that far.
- name: Rotate keys and tokens
  hosts: "{{ ['openclaw_gateways', 'shared_vps'] | select('in', groups) | list or '!all' }}"
  gather_facts: false
  become: true
  strategy: linear
  vars_files: [vars/from_plan.yml]
  environment: "{{ lookup('clawfleet.sandbox.host_plan', 'run') }}"
  tasks:
    - name: Find out which hosts answer
      clawfleet.sandbox.host_info:
        fleet: "{{ fleet_name if 'gateway' in __fleet_plan else omit }}"
      register: common_host

    - name: Leave out revoked agents
      ansible.builtin.import_tasks: tasks/without_revoked.yml

    - name: Rotate under a claim
      block:
        - name: Claim the hosts
          ansible.builtin.import_tasks: tasks/lock_host.yml

        - name: Make each agent's next SSH key
          clawfleet.sandbox.ssh_key_rotation:
            step: offer
            agents: "{{ __fleet_now }}"
            user: "{{ __fleet_plan['settings']['openclaw_user'] }}"
          vars:
            __fleet_now: "{{ lookup('clawfleet.sandbox.rotation_step', 'ssh_agents', 'offer') }}"
          when: __fleet_now | length > 0
          register: __fleet_rotation_key_offer

        - name: Admit it beside the old one
          clawfleet.sandbox.vps_account:
            accounts: "{{ __fleet_now }}"
            fleet: "{{ fleet_name }}"
          vars:
            __fleet_now: "{{ lookup('clawfleet.sandbox.rotation_step', 'accounts', 'offer') }}"
          when: __fleet_now | length > 0
          register: __fleet_rotation_key_admit

        - name: Switch to it, if it logs in
          clawfleet.sandbox.ssh_key_rotation:
            step: switch
            agents: "{{ __fleet_now }}"
            user: "{{ __fleet_plan['settings']['openclaw_user'] }}"
          vars:
            __fleet_now: "{{ lookup('clawfleet.sandbox.rotation_step', 'ssh_agents', 'switch') }}"
          when: __fleet_now | length > 0 and not ansible_check_mode
          register: __fleet_rotation_key_switch

        - name: Drop the old key, and end its sessions
          clawfleet.sandbox.vps_account:
            accounts: "{{ __fleet_now }}"
            fleet: "{{ fleet_name }}"
          vars:
            __fleet_now: "{{ lookup('clawfleet.sandbox.rotation_step', 'accounts', 'switch') }}"
          when: __fleet_now | length > 0
          register: __fleet_rotation_key_drop

        - name: Renew the gateway's token, and those between its own agents
          clawfleet.sandbox.token_rotation:
            step: renew
            renew: "{{ __fleet_now }}"
            <<: &gateway
              config: "{{ __fleet_plan['gateway']['config'] }}"
              pair_tokens: "{{ __fleet_plan['gateway']['link']['pair_tokens'] }}"
              user: "{{ __fleet_plan['settings']['openclaw_user'] }}"
              timeout: "{{ __fleet_plan['settings']['openclaw_timeout'] }}"
          vars:
            __fleet_now: "{{ lookup('clawfleet.sandbox.rotation_step', 'renewals') }}"
          when: __fleet_now | length > 0

        - name: Rotate the keys that link gateways
          when: lookup('clawfleet.sandbox.rotation_step', 'peers') | length > 0
          block:
            - name: Make the next link key
              clawfleet.sandbox.token_rotation:
                step: offer
                own_key: "{{ lookup('clawfleet.sandbox.rotation_step', 'link', 'offer')['own_key'] }}"
                <<: *gateway
              register: __fleet_rotation_link_offer

            - name: Give senders the new tokens beside the old
              clawfleet.sandbox.token_rotation:
                step: add
                own_key: "{{ lookup('clawfleet.sandbox.rotation_step', 'link', 'add')['own_key'] }}"
                peer_keys: "{{ lookup('clawfleet.sandbox.rotation_step', 'link', 'add')['peer_keys'] }}"
                <<: *gateway
              register: __fleet_rotation_link_add

            - name: Have receivers take only the new tokens
              clawfleet.sandbox.token_rotation:
                step: switch
                own_key: "{{ lookup('clawfleet.sandbox.rotation_step', 'link', 'switch')['own_key'] }}"
                peer_keys: "{{ lookup('clawfleet.sandbox.rotation_step', 'link', 'switch')['peer_keys'] }}"
                <<: *gateway
              register: __fleet_rotation_link_switch

            - name: Drop the old link key and its tokens
              clawfleet.sandbox.token_rotation:
                step: drop
                own_key: "{{ lookup('clawfleet.sandbox.rotation_step', 'link', 'drop')['own_key'] }}"
                peer_keys: "{{ lookup('clawfleet.sandbox.rotation_step', 'link', 'drop')['peer_keys'] }}"
                <<: *gateway
              register: __fleet_rotation_link_drop
      always:
        - name: Give the hosts back
          ansible.builtin.import_tasks: tasks/unlock_all.yml

    - name: Say what was rotated, and what is pending
      ansible.builtin.debug:
        msg: "{{ __fleet_summary }}"
      vars:
        __fleet_summary: "{{ lookup('clawfleet.sandbox.rotation_step', 'summary') }}"
      when: __fleet_summary | length > 0
