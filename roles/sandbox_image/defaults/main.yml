---
# Described in meta/argument_specs.yml.
sandbox_image_list:
  - name: default
sandbox_image_base: "debian:trixie-slim"
sandbox_image_bootstrap: false
sandbox_image_suite: trixie
sandbox_image_apt_mirror: null
sandbox_image_pip_index: null
sandbox_image_npm_registry: null
sandbox_image_refresh: null
sandbox_image_user: "{{ openclaw_user | default('openclaw', true) }}"
sandbox_image_fleet: "{{ fleet_name | default('fleet', true) }}"
