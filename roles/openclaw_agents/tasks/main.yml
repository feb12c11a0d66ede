---
- name: Install what agents need
  ansible.builtin.import_role:
    name: clawfleet.sandbox.common
    rolespec_validate: false
  vars:
    common_packages: >-
      {{ query('clawfleet.sandbox.step_packages', 'keys', 'workspaces')
         + (['python3-json5'] if openclaw_agents_entries else []) }}

- name: Make the keys
  ansible.builtin.import_tasks: steps/keys.yml

- name: Make the workspaces
  ansible.builtin.import_tasks: steps/workspaces.yml

- name: Edit the agents in a config that is kept by hand
  clawfleet.sandbox.openclaw_agent:
    agents: "{{ openclaw_agents_entries }}"
    path: "{{ openclaw_agents_config_path }}"
    executable: "{{ openclaw_agents_executable }}"
  when: openclaw_agents_entries | length > 0
