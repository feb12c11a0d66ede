---
- name: Install what agents need
  ansible.builtin.import_role:
    name: clawfleet.sandbox.common
  vars:
    common_packages: >-
      {{ ['openssh-client'] + (['python3-json5'] if openclaw_agents_entries else []) }}

- name: Give each agent its key for the VPS
  clawfleet.sandbox.sandbox_ssh:
    agents: "{{ openclaw_agents_ssh }}"
    user: "{{ openclaw_agents_user }}"
  register: openclaw_agents_ssh_result

- name: Prepare the workspaces
  clawfleet.sandbox.openclaw_workspace:
    workspaces: "{{ openclaw_agents_workspaces }}"
    user: "{{ openclaw_agents_user }}"
  when: openclaw_agents_workspaces | length > 0

- name: Edit the agents in a config that is kept by hand
  clawfleet.sandbox.openclaw_agent:
    agents: "{{ openclaw_agents_entries }}"
    path: "{{ openclaw_agents_config_path }}"
    executable: "{{ openclaw_agents_executable }}"
  when: openclaw_agents_entries | length > 0
