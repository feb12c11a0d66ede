#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: gateway_link
short_description: Link a gateway to others, for their agents' messages
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - >-
    Keeps an X25519 key that never leaves the gateway, and remembers each peer's address and public key. From these
    M(clawfleet.sandbox.openclaw_gateway) works out the same tokens on both sides.
  - >-
    If any peer calls this gateway, HAProxy listens on the tailnet address. It passes C(POST /a2a/v1) from those peers
    to the collection's plugin in the gateway, and refuses all else.
requirements:
  - openssl
  - haproxy, if any peer calls this gateway
extends_documentation_fragment:
  - clawfleet.sandbox._common
  - clawfleet.sandbox._common.state
  - clawfleet.sandbox._common.fleet
options:
  peers:
    description: Every linked gateway. If omitted, only the key is made. If empty, everything is removed.
    type: list
    elements: dict
    suboptions:
      name: {description: The name under which the peer is remembered., type: str, required: true}
      calls: {description: Whether its agents message this gateway's., type: bool, default: false}
      address: {description: "Its tailnet address. If omitted, the last known one.", type: str}
      public_key: {description: "What this module returned there. If omitted, the last known one.", type: str}
  address: {description: This gateway's tailnet address., type: str}
  port: {description: The proxy's port., type: int, default: 18790}
  gateway_port: {description: The gateway's port on loopback., type: int, default: 18789}
  fenced:
    description: Start only if the table of M(clawfleet.sandbox.sandbox_fence) can be loaded.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Make each gateway's key
  clawfleet.sandbox.gateway_link:
  register: link

- name: Let gateway-b call this gateway
  clawfleet.sandbox.gateway_link:
    address: 100.64.0.1
    peers:
      - name: gateway-b
        calls: true
        address: 100.64.0.2
        public_key: "{{ hostvars['gateway-b']['link']['public_key'] }}"
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
public_key:
  description: This gateway's public key; null if it has none, as in check mode before the first run.
  returned: success
  type: str
"""

from ..module_utils._backends.gateway_link import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
