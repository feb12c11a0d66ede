---
# Described in meta/argument_specs.yml.
common_packages: []
common_lock_timeout: "{{ fleet_apt_lock_timeout | default(600) }}"
