---
argument_specs:
  main:
    short_description: Install OpenClaw and run its gateway as a system service
    description:
      - >-
        The whole config is the role's. Used alone it derives no agents or sandboxes, so any come from
        O(openclaw_config).
    options:
      openclaw_version:
        description: OpenClaw's version. Raising it upgrades the gateway, or fails and puts all back. It cannot be lowered.
        type: str
        default: 2026.9.6
        choices: [2026.9.5, 2026.9.6]
      openclaw_node_version:
        description: Node's version.
        type: str
        default: 24.16.0
      openclaw_node_url:
        description: Node's download site, or a mirror laid out like it.
        type: str
        default: "https://nodejs.org/dist"
      openclaw_node_sha256:
        description: The SHA-256 sum of Node's archive. Built in for the default version.
        type: str
      openclaw_npm_registry:
        description: An npm mirror.
        type: str
      openclaw_user:
        description: The service user.
        type: str
        default: openclaw
      openclaw_uid:
        description: The uid for a new user.
        type: int
      openclaw_home:
        description: The user's home. C(/home/USER) if unset.
        type: str
      openclaw_port:
        description: The gateway's port, on loopback.
        type: int
        default: 18789
      openclaw_model:
        description: The default model, or a mapping with C(primary) and C(fallbacks).
        type: raw
      openclaw_providers:
        description: By name, each provider's C(api_key), C(base_url), C(api) and C(models).
        type: raw
        default: {}
        no_log: true
      openclaw_secrets:
        description: >-
          Other secrets by name, for C({from_secret: NAME}) in the config and the environment.
        type: raw
        default: {}
        no_log: true
      openclaw_gateway_token:
        description: The gateway's token. If unset, one is generated on the host and kept.
        type: str
        no_log: true
      openclaw_config:
        description: Any other config, in OpenClaw's own keys.
        type: raw
        default: {}
      openclaw_environment:
        description: Environment variables for OpenClaw.
        type: raw
        default: {}
      openclaw_acknowledge:
        description: The derived keys that O(openclaw_config) may override, as dotted paths.
        type: raw
        default: []
      openclaw_adopt:
        description: Back up and replace a config, or an C(openclaw) command, that someone else wrote.
        type: bool
        default: false
      openclaw_timeout:
        description: Seconds that the gateway may take to become ready.
        type: int
        default: 420
      openclaw_fenced:
        description: Start only if the table of M(clawfleet.sandbox.sandbox_fence) can be loaded.
        type: bool
        default: false
      openclaw_fleet:
        description: The owner's name in the mark on what the role makes. By default C(fleet_name), or V(fleet).
        type: str
