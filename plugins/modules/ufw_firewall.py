#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: ufw_firewall
short_description: Turn ufw on with default deny, without locking anyone out
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - >-
    Keeps the derived rules under this fleet's mark, and deletes any other marked rule that would open or close
    something. Rules with any other comment stay.
  - >-
    SSH and O(allow) name no network card, so they outlast its renaming. They are open on every interface but the
    bridges that containers are on, which are C(claw-*), C(docker*), C(br-*), and any other bridge that the host has at
    the time. A bridge with the default route counts as a network card.
  - >-
    SSH stays open on each port that sshd listens on, and on the port and interface of this very connection. Where
    ufw already denies by default and another rule admits SSH, that rule is left to do so.
  - Before ufw first starts to deny, the module fails and lists each listening service that would be cut off.
  - >-
    With O(state=absent) the rules go, and ufw is put back as it was found. If it goes on denying, the rules for SSH and
    for O(allow) stay.
requirements:
  - ufw
  - iproute2
extends_documentation_fragment:
  - clawfleet.sandbox._common
  - clawfleet.sandbox._common.state
  - clawfleet.sandbox._common.fleet
options:
  rules:
    description: Openings for bridges.
    type: list
    elements: dict
    default: []
    suboptions:
      name: {description: Goes into the rule's comment., type: str, required: true}
      interface: {description: The interface that traffic arrives on., type: str, required: true}
      port: {description: The TCP port., type: int, required: true}
      address:
        description: The address that traffic goes to. Without one the rule is pending, and is not made.
        type: str
  allow:
    description: Public services such as V(443/tcp), V(53) or V(60000:61000/udp).
    type: list
    elements: str
    default: []
  cut_off:
    description: Listening services, written as in O(allow), that ufw may cut off.
    type: list
    elements: str
    default: []
  ssh_from:
    description:
      - V(tailnet) closes SSH on other interfaces, once a run comes over the tailnet.
      - It is refused while Tailscale is not connected.
    type: str
    choices: [anywhere, tailnet]
    default: anywhere
"""

EXAMPLES = r"""
- name: Deny all but SSH, the web server and one bridge
  clawfleet.sandbox.ufw_firewall:
    allow: [80/tcp, 443/tcp]
    rules:
      - {name: vps-ssh, interface: docker0, address: 172.17.0.1, port: 2222}
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._backends.ufw_firewall import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
