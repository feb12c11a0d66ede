---
# For the role used alone. In a fleet, the plan gives the files.
__openclaw_files: "{{ __openclaw_settings | clawfleet.sandbox.gateway_files(inventory_hostname) }}"
__openclaw_settings:
  openclaw_version: "{{ openclaw_version }}"
  openclaw_plugins: "{{ openclaw_plugins }}"
  openclaw_locks: "{{ openclaw_locks }}"
  inventory_dir: "{{ inventory_dir | default(none) }}"
  openclaw_node_version: "{{ openclaw_node_version }}"
  openclaw_user: "{{ openclaw_user }}"
  openclaw_home: "{{ openclaw_home }}"
  openclaw_port: "{{ openclaw_port }}"
  openclaw_model: "{{ openclaw_model }}"
  openclaw_providers: "{{ openclaw_providers }}"
  openclaw_secrets: "{{ openclaw_secrets }}"
  openclaw_config: "{{ openclaw_config }}"
  openclaw_environment: "{{ openclaw_environment }}"
  openclaw_acknowledge: "{{ openclaw_acknowledge }}"
__openclaw_secret_values: >-
  {{ openclaw_providers
     | clawfleet.sandbox.secret_values(openclaw_secrets, openclaw_gateway_token, openclaw_search | default(none))
     | combine(__fleet_bot_tokens | default({})) }}
