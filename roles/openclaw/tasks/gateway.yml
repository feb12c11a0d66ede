---
- name: Validate the config and run the gateway on it
  clawfleet.sandbox.openclaw_gateway:
    config: "{{ __openclaw_files['config'] }}"
    environment: "{{ __openclaw_files['environment'] }}"
    secrets: "{{ __openclaw_secret_values }}"
    pair_tokens: "{{ __openclaw_files['pair_tokens'] | default({}) }}"
    plugin_files: "{{ __openclaw_plugin_files if 'clawfleet' in __openclaw_plugins else {} }}"
    plugin_packages: "{{ __openclaw_plugins | select('in', __openclaw_pins) | map('extract', __openclaw_pins) }}"
    npm_registry: "{{ openclaw_npm_registry | default(omit, true) }}"
    user: "{{ openclaw_user }}"
    fenced: "{{ openclaw_fenced }}"
    adopt: "{{ openclaw_adopt }}"
    version: "{{ openclaw_version }}"
    timeout: "{{ openclaw_timeout }}"
    fleet: "{{ openclaw_fleet }}"
    accepted: "{{ __openclaw_accepted | default(omit, true) }}"
  register: openclaw_gateway_result
