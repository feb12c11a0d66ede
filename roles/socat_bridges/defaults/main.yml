---
# Described in meta/argument_specs.yml.
socat_bridges_list: null
socat_bridges_vps_address: null
socat_bridges_vps_ssh_port: 22
socat_bridges_gateway_port: 18789
socat_bridges_exclusive: false
socat_bridges_fenced: false
socat_bridges_adopt: false
socat_bridges_fleet: "{{ fleet_name | default('fleet', true) }}"
