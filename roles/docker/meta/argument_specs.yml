---
argument_specs:
  main:
    short_description: Run Docker, with an internal network for each agent
    description:
      - >-
        An installed engine is kept, with its settings. Otherwise the distribution's is installed.
    options:
      docker_agent_networks:
        description: The C(networks) of M(clawfleet.sandbox.sandbox_network).
        type: list
        elements: dict
        default: []
      docker_network_pool:
        description: The range from which each network gets a /28.
        type: str
        default: 10.213.0.0/20
      docker_fleet:
        description: The owner's name in the mark on what the role makes. By default C(fleet_name), or V(fleet).
        type: str
