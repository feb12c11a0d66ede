---
argument_specs:
  main:
    short_description: Deny incoming traffic by default, without locking anyone out
    description:
      - >-
        SSH stays open on sshd's ports and on the connection that the run came in on. Others' rules stay. The
        role stops before it would cut off a listening service.
      - SSH and O(ufw_allow) are open on any network card, whatever its name, and closed to containers.
    options:
      ufw_allow:
        description: Public services, such as V(443/tcp) or V(60000:61000/udp).
        type: list
        elements: str
        default: []
      ufw_cut_off:
        description: Listening services that ufw may cut off when it is first enabled.
        type: list
        elements: str
        default: []
      ufw_ssh_from:
        description: V(tailnet) closes public SSH, once a run comes over the tailnet.
        type: str
        default: anywhere
        choices: [anywhere, tailnet]
      ufw_rules:
        description: >-
          The C(rules) of M(clawfleet.sandbox.ufw_firewall). By default, one for each bridge that the socat_bridges
          role has made earlier in the run.
        type: list
        elements: dict
      ufw_fence_openings:
        description: The C(openings) of M(clawfleet.sandbox.sandbox_fence). If unset, that table is not loaded.
        type: list
        elements: dict
      ufw_fence_link:
        description: The C(link) of M(clawfleet.sandbox.sandbox_fence).
        type: dict
      ufw_fence_names:
        description: The C(names) of M(clawfleet.sandbox.sandbox_fence).
        type: dict
        default: {}
      ufw_fence_proxy:
        description: The C(proxy) of M(clawfleet.sandbox.sandbox_fence).
        type: bool
        default: false
      ufw_fleet:
        description: The owner's name in the mark on what the role makes. By default C(fleet_name), or V(fleet).
        type: str
