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
