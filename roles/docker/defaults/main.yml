---
# Described in meta/argument_specs.yml.
docker_agent_networks: []
docker_network_pool: 10.213.0.0/20
docker_fleet: "{{ fleet_name | default('fleet', true) }}"
