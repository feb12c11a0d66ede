---
argument_specs:
  main:
    short_description: Prepare agents' keys, workspaces and entries on a gateway
    description:
      - >-
        Used alone, it edits the listed agents on a gateway that was built by hand, and nothing else.
    options:
      openclaw_agents_entries:
        description: The C(agents) of M(clawfleet.sandbox.openclaw_agent), for a config that is kept by hand.
        type: list
        elements: dict
        default: []
      openclaw_agents_config_path:
        description: That config. By default the one in the user's home.
        type: str
      openclaw_agents_executable:
        description: The command that validates it.
        type: str
        default: openclaw
      openclaw_agents_workspaces:
        description: The C(workspaces) of M(clawfleet.sandbox.openclaw_workspace).
        type: list
        elements: dict
        default: []
      openclaw_agents_ssh:
        description: The C(agents) of M(clawfleet.sandbox.sandbox_ssh).
        type: list
        elements: dict
        default: []
      openclaw_agents_user:
        description: The gateway's user. By default C(openclaw_user), or V(openclaw).
        type: str
