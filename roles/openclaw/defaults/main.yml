---
# Described in meta/argument_specs.yml.
openclaw_version: 2026.9.6
openclaw_node_version: 24.16.0
openclaw_node_url: "https://nodejs.org/dist"
openclaw_node_sha256: null
openclaw_npm_registry: null
openclaw_user: openclaw
openclaw_uid: null
openclaw_home: null
openclaw_port: 18789
openclaw_model: null
openclaw_providers: {}
openclaw_secrets: {}
openclaw_gateway_token: null
openclaw_config: {}
openclaw_environment: {}
openclaw_acknowledge: []
openclaw_adopt: false
openclaw_timeout: 420
openclaw_fenced: false
openclaw_fleet: "{{ fleet_name | default('fleet', true) }}"
