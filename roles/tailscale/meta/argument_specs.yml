---
argument_specs:
  main:
    short_description: Install Tailscale and keep the host on its tailnet
    description:
      - >-
        An installed Tailscale is kept. The host's tailnet address is left in C(tailscale_result.address).
    options:
      tailscale_auth_key:
        description: An auth key or OAuth client secret. Needed only while the host is logged out.
        type: str
        no_log: true
      tailscale_tags:
        description: The tags to join with. A joined host keeps its own.
        type: list
        elements: str
        default: []
      tailscale_login_server:
        description: Another control server than Tailscale's.
        type: str
      tailscale_hostname:
        description: The host's name on the tailnet.
        type: str
      tailscale_ssh:
        description: Tailscale SSH, for people. If unset, it is left as it is.
        type: bool
      tailscale_accept_dns:
        description: Whether Tailscale configures DNS. If unset, it is left as it is.
        type: bool
      tailscale_expect_tags:
        description: Warn if the host ends up with no tag.
        type: bool
        default: false
      tailscale_timeout:
        description: Seconds that joining may take.
        type: int
        default: 60
      tailscale_apt_url:
        description: Tailscale's package site, or a mirror laid out like it.
        type: str
        default: "https://pkgs.tailscale.com/stable"
      tailscale_apt_key_fingerprint:
        description: The one key that may sign those packages.
        type: str
        default: 2596A99EAAB33821893C0A79458CA832957F5868
