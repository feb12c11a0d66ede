---
argument_specs:
  main:
    short_description: Relay ports from Docker networks to the gateway and the VPS
    description:
      - >-
        Used alone, it makes C(socat-bridge-docker0-gateway) and C(socat-bridge-docker0-vps-ssh), which every
        container on docker0 can use. Run the ufw role after it to open them.
    options:
      socat_bridges_list:
        description: The C(bridges) of M(clawfleet.sandbox.socat_bridge). If unset, the two on docker0.
        type: list
        elements: dict
      socat_bridges_vps_address:
        description: The VPS's tailnet address. The docker0 bridges need it.
        type: str
      socat_bridges_vps_ssh_port:
        description: The VPS's SSH port, which docker0 reaches on port 2222.
        type: int
        default: 22
      socat_bridges_gateway_port:
        description: The gateway's port, on loopback and on docker0.
        type: int
        default: 18789
      socat_bridges_exclusive:
        description: Remove this fleet's other bridges.
        type: bool
        default: false
      socat_bridges_fenced:
        description: Start only if the table of M(clawfleet.sandbox.sandbox_fence) can be loaded.
        type: bool
        default: false
      socat_bridges_adopt:
        description: Back up and replace units of the same names that someone else wrote.
        type: bool
        default: false
      socat_bridges_fleet:
        description: The owner's name in the mark on what the role makes. By default C(fleet_name), or V(fleet).
        type: str
