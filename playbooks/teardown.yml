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

- name: Remove all that the fleet made
  hosts: "{{ ['openclaw_gateways', 'shared_vps'] | select('in', groups) | list or '!all' }}"
  gather_facts: false
  become: true
  vars_files: [vars/from_plan.yml]
  environment: "{{ lookup('clawfleet.sandbox.host_plan', 'run') }}"
  tasks:
    - name: Check that the host is this fleet's
      clawfleet.sandbox.host_info:
        fleet: "{{ fleet_name if 'gateway' in __fleet_plan else omit }}"
      register: __fleet_host

    - name: Tear down under a claim
      block:
        - name: Claim the host
          ansible.builtin.import_tasks: tasks/lock_host.yml

        - name: Remove the alerts first, so that they tell of none of this
          clawfleet.sandbox.alert_timer:
            state: absent
            fleet: "{{ fleet_name }}"
          when: ('alerts-' ~ fleet_name) in __fleet_host['residents']

        - name: Remove the backup timer and its secrets, but no archive
          clawfleet.sandbox.backup_timer:
            state: absent
            name: "{{ inventory_hostname }}"
            fleet: "{{ fleet_name }}"
          when: "'backup' in __fleet_host['residents']"

        - name: Take the gateway down
          when: "'gateway' in __fleet_plan"
          block:
            - name: Take the Control UI off the tailnet
              clawfleet.sandbox.control_ui:
                state: absent

            - name: Stop the gateway and remove its secrets
              clawfleet.sandbox.openclaw_gateway:
                state: absent
                user: "{{ openclaw_user }}"

            - name: Forget which agents were verified
              clawfleet.sandbox.verification_record:
                agents: {}

            - name: Remove the link to other gateways
              clawfleet.sandbox.gateway_link:
                state: absent

            - name: Remove the sandboxes
              clawfleet.sandbox.sandbox_container:
                sandboxes: []
                exclusive: true

            - name: Remove the MCP servers
              clawfleet.sandbox.sandbox_mcp:
                servers: []
                exclusive: true

            - name: Remove the bridges
              clawfleet.sandbox.socat_bridge:
                bridges: []
                exclusive: true
                fleet: "{{ fleet_name }}"

            - name: Remove the proxies
              clawfleet.sandbox.sandbox_egress:
                agents: []
                exclusive: true

            - name: Remove the networks
              clawfleet.sandbox.sandbox_network:
                networks: []
                exclusive: true
                fleet: "{{ fleet_name }}"

            - name: Remove the images
              clawfleet.sandbox.sandbox_image:
                images: []
                exclusive: true
                fleet: "{{ fleet_name }}"

            - name: Forget which programs the images had
              clawfleet.sandbox.openclaw_workspace:
                workspaces: []

            - name: Remove the fence, now that it holds nothing in
              clawfleet.sandbox.sandbox_fence:
                state: absent

            - name: Remove the agents' keys
              clawfleet.sandbox.sandbox_ssh:
                agents: []
                exclusive: true

            - name: Remove Node and OpenClaw
              clawfleet.sandbox.openclaw_install:
                state: absent
                user: "{{ openclaw_user }}"
                delete_data: "{{ teardown_delete_data | default(false) }}"

        - name: Take the shared VPS down
          when: "'vps' in __fleet_plan"
          block:
            - name: Remove the agents' accounts
              clawfleet.sandbox.vps_account:
                accounts: []
                exclusive: true
                fleet: "{{ fleet_name }}"

            - name: Remove the agents' sshd
              clawfleet.sandbox.vps_sshd:
                state: absent
                workspace: "{{ shared_vps_workspace }}"
                delete_data: "{{ teardown_delete_data | default(false) }}"
                fleet: "{{ fleet_name }}"
              register: __fleet_sshd

        - name: Forget revoked agents, along with their data
          clawfleet.sandbox.agent_revocation:
            state: absent
            marks: "{{ __fleet_host['revoked'].get(fleet_name, []) }}"
            fleet: "{{ fleet_name }}"
          when: teardown_delete_data | default(false) | bool

        - name: Put ufw back as it was found
          clawfleet.sandbox.ufw_firewall:
            state: absent
            fleet: "{{ fleet_name }}"

        - name: Remove the rest, unless another fleet uses this VPS
          when: __fleet_sshd['other_fleets'] | default([]) | length == 0
          block:
            - name: Leave the tailnet, if we joined it
              clawfleet.sandbox.tailscale_node:
                state: absent
              register: __fleet_tailnet

            - name: Remove the packages that we installed
              clawfleet.sandbox.apt_packages:
                state: absent
                keep: "{{ __fleet_tailnet['still_joined'] | ternary(['tailscale'], []) }}"
                lock_timeout: "{{ fleet_apt_lock_timeout }}"
              when: teardown_remove_packages | default(false) | bool
      always:
        - name: Give the hosts back
          ansible.builtin.import_tasks: tasks/unlock_all.yml
