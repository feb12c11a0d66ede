---
- name: Forget the passes of agents that are about to change, in case the run gets no further
  ansible.builtin.import_tasks: record.yml
  when: common_host['verified'] | length > 0 and not ansible_check_mode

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

- name: Remove old images
  ansible.builtin.import_role:
    name: clawfleet.sandbox.sandbox_image
    tasks_from: prune
