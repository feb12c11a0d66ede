---
# Described in meta/argument_specs.yml.
gateway_link_peers: []
gateway_link_address: null
gateway_link_port: 18790
gateway_link_gateway_port: 18789
gateway_link_fenced: false
gateway_link_fleet: "{{ fleet_name | default('fleet', true) }}"
