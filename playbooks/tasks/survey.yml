---
- name: Compare the host with the plan
  clawfleet.sandbox.host_survey_info:
    steps: "{{ lookup('clawfleet.sandbox.host_plan', 'survey') }}"
    secrets: "{{ __fleet_secrets if 'openclaw_gateways' in group_names else {} }}"
    host_secrets: "{{ lookup('clawfleet.sandbox.host_plan', 'host_secrets') }}"
  vars:
    __fleet_secrets: >-
      {{ openclaw_providers | default({})
         | clawfleet.sandbox.secret_values(
           openclaw_secrets | default({}), openclaw_gateway_token | default(none), openclaw_search | default(none))
         | combine(__fleet_bot_tokens, __fleet_credential_secrets) }}
  register: fleet_survey_result
