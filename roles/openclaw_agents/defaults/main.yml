---
# Described in meta/argument_specs.yml.
openclaw_agents_entries: []
openclaw_agents_config_path: ~{{ openclaw_agents_user }}/.openclaw/openclaw.json
openclaw_agents_executable: openclaw
openclaw_agents_workspaces: []
openclaw_agents_ssh: []
openclaw_agents_user: "{{ openclaw_user | default('openclaw', true) }}"
