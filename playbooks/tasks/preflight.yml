---
- name: Check that the host can be used
  clawfleet.sandbox.host_survey_info:
    fleet: "{{ fleet_name }}"
    preflight:
      ufw: true
      memory_limits: true
      docker: "{{ 'openclaw_gateways' in group_names }}"
      fleet: "{{ fleet_name if 'openclaw_gateways' in group_names else omit }}"
      user: "{{ __fleet_settings['openclaw_user'] | default(omit) }}"
      minimum_memory_mb: "{{ __fleet_settings['openclaw_minimum_memory_mb'] | default(0) }}"
      minimum_cpus: "{{ __fleet_plan['gateway']['cpus'] | default(0) }}"
      public_keys: true
  register: common_host
