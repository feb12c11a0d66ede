---
argument_specs:
  main:
    short_description: Give sandboxes a proxy to the domains that they may reach
    options:
      sandbox_egress_agents:
        description: The C(agents) of M(clawfleet.sandbox.sandbox_egress). Other agents' proxies are removed.
        type: list
        elements: dict
        default: []
      sandbox_egress_port:
        description: The proxies' port.
        type: int
        default: 13128
      sandbox_egress_deny:
        description: More addresses to refuse, beside private ones and the host's own.
        type: list
        elements: str
        default: []
      sandbox_egress_fleet:
        description: The owner's name in the mark on what the role makes. By default C(fleet_name), or V(fleet).
        type: str
