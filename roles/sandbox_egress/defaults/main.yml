---
# Described in meta/argument_specs.yml.
sandbox_egress_agents: []
sandbox_egress_port: 13128
sandbox_egress_deny: []
sandbox_egress_fleet: "{{ fleet_name | default('fleet', true) }}"
