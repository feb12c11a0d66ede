---
- name: Validate the config, changing nothing
  clawfleet.sandbox.openclaw_gateway:
    config: "{{ __openclaw_files['config'] }}"
    environment: "{{ __openclaw_files['environment'] }}"
    secrets: "{{ __openclaw_secret_values }}"
    pair_tokens: "{{ __openclaw_files['pair_tokens'] | default({}) }}"
    plugin_files: "{{ __openclaw_plugin_files if 'clawfleet' in __openclaw_plugins else {} }}"
    plugin_packages: "{{ __openclaw_plugins | select('in', __openclaw_pins) | map('extract', __openclaw_pins) }}"
    npm_registry: "{{ openclaw_npm_registry | default(omit, true) }}"
    user: "{{ openclaw_user }}"
    adopt: "{{ openclaw_adopt }}"
    version: "{{ openclaw_version }}"
  check_mode: true
  diff: false
  changed_when: false
  # A check run validates it later anyway.
  when: not ansible_check_mode
