---
- name: Validate the config and run the gateway on it
  clawfleet.sandbox.openclaw_gateway:
    config: "{{ __openclaw_files['config'] }}"
    environment: "{{ __openclaw_files['environment'] }}"
    secrets: "{{ openclaw_providers | clawfleet.sandbox.secret_values(openclaw_secrets, openclaw_gateway_token) }}"
    user: "{{ openclaw_user }}"
    fenced: "{{ openclaw_fenced }}"
    adopt: "{{ openclaw_adopt }}"
    timeout: "{{ openclaw_timeout }}"
    fleet: "{{ openclaw_fleet }}"
  register: openclaw_gateway_result
