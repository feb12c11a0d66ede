---
# Described in meta/argument_specs.yml.
shared_vps_port: 22022
shared_vps_workspace: /workspace
shared_vps_accounts: []
shared_vps_exclusive: false
shared_vps_fleet: "{{ fleet_name | default('fleet', true) }}"
