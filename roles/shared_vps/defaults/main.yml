---
# Described in meta/argument_specs.yml.
shared_vps_port: 22022
shared_vps_workspace: /workspace
shared_vps_egress: none
shared_vps_memory_mb: 1024
shared_vps_processes: 256
shared_vps_disk_mb: 5120
shared_vps_accounts: []
shared_vps_exclusive: false
shared_vps_fleet: "{{ fleet_name | default('fleet', true) }}"
