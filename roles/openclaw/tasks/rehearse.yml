---
- name: Validate the config, changing nothing
  clawfleet.sandbox.openclaw_gateway:
    config: "{{ __openclaw_files['config'] }}"
    environment: "{{ __openclaw_files['environment'] }}"
    secrets: "{{ openclaw_providers | clawfleet.sandbox.secret_values(openclaw_secrets, openclaw_gateway_token) }}"
    user: "{{ openclaw_user }}"
    adopt: "{{ openclaw_adopt }}"
  check_mode: true
  diff: false
  changed_when: false
  # A check run validates it later anyway.
  when: not ansible_check_mode
