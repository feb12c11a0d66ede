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

# One play, because Ansible ends the run when all hosts of a play fail. So a failed gateway does not keep the VPS
# from revoking an account, nor a failed VPS the gateways from being built.
- name: Build the fleet
  hosts: openclaw_gateways:shared_vps
  gather_facts: false
  become: true
  vars_files: [vars/from_plan.yml]
  vars:
    __fleet_is_gateway: "{{ 'openclaw_gateways' in group_names }}"
    __fleet_in_full: false
    __fleet_is_vps: "{{ 'shared_vps' in group_names }}"
  tasks:
    - name: Check that the host can be used
      clawfleet.sandbox.host_info:
        ufw: true
        docker: "{{ __fleet_is_gateway }}"
        fleet: "{{ fleet_name if __fleet_is_gateway else omit }}"
        user: "{{ __fleet_settings['openclaw_user'] | default(omit) }}"
        minimum_memory_mb: "{{ __fleet_settings['openclaw_minimum_memory_mb'] | default(0) }}"
        minimum_cpus: "{{ __fleet_plan['gateway']['cpus'] | default(0) }}"
      register: common_host
      tags: [always]

    - name: Leave out revoked agents
      ansible.builtin.import_tasks: tasks/without_revoked.yml
      tags: [always]

    - name: Copy their marks to hosts that lack them
      clawfleet.sandbox.agent_revocation:
        marks: "{{ __fleet_plan['revoked'] }}"
        fleet: "{{ fleet_name }}"
      when: __fleet_plan['revoked'] != common_host['revoked'].get(fleet_name, [])
      tags: [always]

    - name: Ask Discord whether the bots can work
      clawfleet.sandbox.discord_bot_info:
        bots: "{{ __fleet_plan['gateway']['bots'] }}"
        tokens: "{{ __openclaw_planned_secrets }}"
        api_url: "{{ __fleet_plan['gateway']['environment']['DISCORD_API_URL'] | default(omit) }}"
        on_fault: "{{ __fleet_settings['discord_check'] }}"
      when:
        - __fleet_is_gateway and __fleet_plan['gateway']['bots'] | length > 0
        - __fleet_settings['discord_check'] != 'skip'
      tags: [gateways]

    - name: Have an installed OpenClaw judge the config before anything changes
      ansible.builtin.import_role:
        name: clawfleet.sandbox.openclaw
        tasks_from: rehearse
      when: common_host['user'] is not none
      tags: [gateways]

    - name: Try the renames out before anything changes
      clawfleet.sandbox.openclaw_rename:
        agents: "{{ __fleet_plan['gateway']['renames'] }}"
        user: "{{ openclaw_user }}"
      check_mode: true
      diff: false
      changed_when: false
      when: __fleet_is_gateway and __fleet_plan['gateway']['renames'] | length > 0
      tags: [gateways]

    - name: Join the tailnet
      ansible.builtin.import_role:
        name: clawfleet.sandbox.tailscale
      tags: [always]

    - name: Prepare the shared VPS
      when: __fleet_is_vps
      tags: [vps]
      block:
        - name: Set up the firewall, unless the gateway's tasks will
          ansible.builtin.import_role:
            name: clawfleet.sandbox.ufw
            tasks_from: firewall
          when: not __fleet_is_gateway

        - name: Serve agents
          ansible.builtin.import_role:
            name: clawfleet.sandbox.shared_vps
            tasks_from: sshd

    - name: Build the gateways
      when: __fleet_is_gateway
      tags: [gateways]
      notify: Verify what changed
      block:
        - name: Make the key for links to other gateways
          ansible.builtin.import_role:
            name: clawfleet.sandbox.gateway_link
            tasks_from: key
          when: __fleet_plan['gateway']['link']['peers'] | length > 0

        - name: Fence sandboxes in before there is a Docker
          ansible.builtin.import_role:
            name: clawfleet.sandbox.ufw
            tasks_from: fence

        - name: Link the gateways
          ansible.builtin.import_role:
            name: clawfleet.sandbox.gateway_link

        - name: Set up Docker and the agents' networks
          ansible.builtin.import_role:
            name: clawfleet.sandbox.docker

        - name: Set up the firewall
          ansible.builtin.import_role:
            name: clawfleet.sandbox.ufw
            tasks_from: firewall

        - name: Install OpenClaw
          ansible.builtin.import_role:
            name: clawfleet.sandbox.openclaw
            tasks_from: install

        - name: Build the sandbox images
          ansible.builtin.import_role:
            name: clawfleet.sandbox.sandbox_image

        - name: Move what renamed agents had
          clawfleet.sandbox.openclaw_rename:
            agents: "{{ __fleet_plan['gateway']['renames'] }}"
            user: "{{ openclaw_user }}"
          when: __fleet_plan['gateway']['renames'] | length > 0

        - name: Prepare keys and workspaces
          ansible.builtin.import_role:
            name: clawfleet.sandbox.openclaw_agents

        - name: Run the gateway
          ansible.builtin.import_role:
            name: clawfleet.sandbox.openclaw
            tasks_from: gateway

        # Only now does the gateway stop using old sandboxes, keys and networks.
        - name: Remove stale sandboxes
          clawfleet.sandbox.sandbox_container:
            sandboxes: "{{ __fleet_plan['gateway']['sandboxes'] }}"
            user: "{{ openclaw_user }}"
            exclusive: true
          register: fleet_stale_result

        - name: Run the bridges
          ansible.builtin.import_role:
            name: clawfleet.sandbox.socat_bridges

        - name: Let sandboxes reach their domains
          ansible.builtin.import_role:
            name: clawfleet.sandbox.sandbox_egress

        - name: Remove old keys
          ansible.builtin.import_role:
            name: clawfleet.sandbox.openclaw_agents
            tasks_from: prune

        - name: Remove old networks
          ansible.builtin.import_role:
            name: clawfleet.sandbox.docker
            tasks_from: prune

    - name: Admit the agents to the shared VPS
      ansible.builtin.import_role:
        name: clawfleet.sandbox.shared_vps
        tasks_from: accounts
      when: __fleet_is_vps
      tags: [vps]

    - name: Verify the gateways that changed
      ansible.builtin.meta: flush_handlers
      tags: [always]

    - name: Show what is pending, and the command for a first turn
      ansible.builtin.debug:
        msg: "{{ __fleet_summary }}"
      vars:
        __fleet_summary: "{{ lookup('clawfleet.sandbox.host_plan', 'summary') }}"
      when: __fleet_summary | length > 0
      tags: [always]

    - name: Compare what was found with the plan  # noqa: run-once[task]
      clawfleet.sandbox.fleet_report:
        hosts: "{{ __fleet_probed }}"
      vars:
        __fleet_probed: >-
          {{ ansible_play_hosts | map('extract', hostvars) | selectattr('fleet_verify_result', 'defined')
             | map(attribute='inventory_hostname') }}
      run_once: true
      become: false
      when: __fleet_probed | length > 0
      tags: [always]

  handlers:
    - name: Probe
      listen: Verify what changed
      when: __fleet_settings['fleet_verify'] and not ansible_check_mode
      ansible.builtin.include_tasks: tasks/probe.yml
