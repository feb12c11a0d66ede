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

- name: Check every host and put it on the tailnet
  hosts: openclaw_gateways:shared_vps
  gather_facts: false
  become: true
  vars_files: [vars/from_plan.yml]
  tags: [always]
  tasks:
    - name: Check that the host can be used
      clawfleet.sandbox.host_info:
        docker: "{{ 'gateway' in __fleet_plan }}"
        minimum_memory_mb: "{{ __fleet_settings['openclaw_minimum_memory_mb'] | default(0) }}"
        minimum_cpus: "{{ __fleet_plan['gateway']['cpus'] | default(0) }}"
      register: common_host

    - name: Join the tailnet
      ansible.builtin.import_role:
        name: clawfleet.sandbox.tailscale

- name: Prepare the shared VPS
  hosts: shared_vps
  gather_facts: false
  become: true
  vars_files: [vars/from_plan.yml]
  tags: [vps]
  tasks:
    - name: Set up the firewall, unless the gateways' play will
      ansible.builtin.import_role:
        name: clawfleet.sandbox.ufw
        tasks_from: firewall
      when: "'gateway' not in __fleet_plan"

    - name: Serve agents
      ansible.builtin.import_role:
        name: clawfleet.sandbox.shared_vps
        tasks_from: sshd

- name: Build the gateways
  hosts: openclaw_gateways
  gather_facts: false
  become: true
  vars_files: [vars/from_plan.yml]
  tags: [gateways]
  tasks:
    - name: Fence sandboxes in before there is a Docker
      ansible.builtin.import_role:
        name: clawfleet.sandbox.ufw
        tasks_from: fence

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

    - name: Prepare keys and workspaces
      ansible.builtin.import_role:
        name: clawfleet.sandbox.openclaw_agents

    - name: Run the gateway
      ansible.builtin.import_role:
        name: clawfleet.sandbox.openclaw
        tasks_from: gateway
      vars:
        __openclaw_planned_files:
          config: "{{ lookup('clawfleet.sandbox.host_plan', 'config') }}"
          environment: "{{ __fleet_plan['gateway']['environment'] }}"

    # From here on things are taken away, so a config that OpenClaw refuses leaves the old agents whole.
    - name: Remove stale sandboxes
      clawfleet.sandbox.sandbox_container:
        sandboxes: "{{ __fleet_plan['gateway']['sandboxes'] }}"
        user: "{{ openclaw_user }}"
        exclusive: true

    - name: Run the bridges
      ansible.builtin.import_role:
        name: clawfleet.sandbox.socat_bridges

    - name: Remove old keys
      ansible.builtin.import_role:
        name: clawfleet.sandbox.openclaw_agents
        tasks_from: prune

    - name: Remove old networks
      ansible.builtin.import_role:
        name: clawfleet.sandbox.docker
        tasks_from: prune

- name: Admit the agents to the shared VPS
  hosts: shared_vps
  gather_facts: false
  become: true
  vars_files: [vars/from_plan.yml]
  tags: [vps]
  tasks:
    - name: Make the accounts
      ansible.builtin.import_role:
        name: clawfleet.sandbox.shared_vps
        tasks_from: accounts

- name: Say what comes next
  hosts: openclaw_gateways:shared_vps
  gather_facts: false
  tags: [always]
  vars:
    __fleet_summary: "{{ lookup('clawfleet.sandbox.host_plan', 'summary') }}"
  tasks:
    - name: Show what is pending, and the command for a first turn
      ansible.builtin.debug:
        msg: "{{ __fleet_summary }}"
      when: __fleet_summary | length > 0
