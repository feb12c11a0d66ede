---
argument_specs:
  main:
    short_description: Give agents accounts and a shared folder on a VPS, over the tailnet
    description:
      - >-
        The host must be on the tailnet. The address, port and host key to hand out are left in
        C(shared_vps_sshd_result).
    options:
      shared_vps_port:
        description: The port of the agents' sshd, on the tailnet address.
        type: int
        default: 22022
      shared_vps_workspace:
        description: The shared folder.
        type: str
        default: /workspace
      shared_vps_egress:
        description: What agents reach from the VPS.
        type: str
        choices: [none, public]
        default: none
      shared_vps_memory_mb:
        description: Memory for each connection.
        type: int
        default: 1024
      shared_vps_processes:
        description: Processes and threads for each account.
        type: int
        default: 256
      shared_vps_disk_mb:
        description: Disk for each account.
        type: int
        default: 5120
      shared_vps_accounts:
        description: The C(accounts) of M(clawfleet.sandbox.vps_account).
        type: list
        elements: dict
        default: []
      shared_vps_exclusive:
        description: Remove this fleet's other accounts.
        type: bool
        default: false
      shared_vps_fleet:
        description: The owner's name in the mark on what the role makes. By default C(fleet_name), or V(fleet).
        type: str
