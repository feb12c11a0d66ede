---
argument_specs:
  main:
    short_description: Link a gateway to others, for their agents' messages
    description:
      - Run C(tasks_from=key) on all gateways first. It registers C(gateway_link_key_result), if it makes a key.
    options:
      gateway_link_peers:
        description: The C(peers) of M(clawfleet.sandbox.gateway_link). With none, the link is removed.
        type: list
        elements: dict
        default: []
      gateway_link_address:
        description: This gateway's tailnet address.
        type: str
      gateway_link_port:
        description: The port on which other gateways reach this one.
        type: int
        default: 18790
      gateway_link_gateway_port:
        description: The gateway's port on loopback.
        type: int
        default: 18789
      gateway_link_fenced:
        description: Start only if the table of M(clawfleet.sandbox.sandbox_fence) can be loaded.
        type: bool
        default: false
      gateway_link_fleet:
        description: The owner's name in the mark on what the role makes. By default C(fleet_name), or V(fleet).
        type: str
