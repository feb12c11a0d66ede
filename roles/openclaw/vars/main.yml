---
# In a fleet, site.yml passes the plan's config and environment.
__openclaw_files: >-
  {{ __openclaw_planned_files if __openclaw_planned_files is defined
     else __openclaw_settings | clawfleet.sandbox.gateway_files(inventory_hostname) }}
__openclaw_settings:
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
  {{ openclaw_providers | clawfleet.sandbox.secret_values(openclaw_secrets, openclaw_gateway_token)
     | combine(__openclaw_planned_secrets | default({})) }}

__openclaw_plugins: >-
  {{ __openclaw_files['config']['plugins']['entries'] | dict2items
     | selectattr('value.enabled', 'defined') | selectattr('value.enabled') | map(attribute='key') }}
__openclaw_pins: "{{ lookup('ansible.builtin.file', openclaw_version ~ '/plugins.json') | from_json }}"
__openclaw_plugin_paths: "{{ query('ansible.builtin.fileglob', 'plugin/*') }}"
__openclaw_plugin_files: >-
  {{ dict(__openclaw_plugin_paths | map('basename') | zip(query('ansible.builtin.file', *__openclaw_plugin_paths))) }}
