#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: tailscale_node
short_description: Keep a host on its tailnet
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - >-
    Starts C(tailscaled), joins if the host is logged out, reconnects if it is down, and corrects the settings that
    are given. Settings that are not given keep their values.
  - >-
    It fails if tailnet lock keeps the host out, if none of the tailnet's resolvers answers it, if a key of
    Headscale's gave it other tags than O(tags), or if a change of O(ssh) would end the run's own connection. On a
    host where this collection keeps the firewall, each of these is a warning.
  - >-
    An apt source that an earlier release added for Tailscale is renamed to C(tailscale.list), from which Tailscale
    can update itself.
  - >-
    With O(state=absent) it logs out, but only if this module joined, and not if the run itself comes over the
    tailnet.
requirements:
  - tailscale
extends_documentation_fragment:
  - clawfleet.sandbox._common
  - clawfleet.sandbox._common.state
options:
  auth_key:
    description:
      - An auth key or OAuth client secret. Used only when the host is logged out, and passed in a file.
      - An OAuth secret needs O(tags), and makes a lasting, approved node unless its own query says otherwise.
      - A pre-auth key of Headscale's needs O(login_server), and must itself have the host's O(tags).
    type: str
  tags:
    description: The tags to join with. A joined host with other tags gets a warning, since retagging can log it out.
    type: list
    elements: str
  login_server:
    description: The control server. A host that has joined another one is refused, not moved.
    type: str
  hostname:
    description: The host's name on the tailnet.
    type: str
  ssh:
    description: Whether Tailscale SSH answers port 22 on the tailnet address.
    type: bool
  accept_dns:
    description: Whether Tailscale configures the host's DNS.
    type: bool
  expect_tags:
    description: Warn if the node ends up with no tag, and so with its owner's access to the tailnet.
    type: bool
    default: false
  timeout:
    description: How many seconds joining may take.
    type: int
    default: 60
"""

EXAMPLES = r"""
- name: Join the tailnet
  clawfleet.sandbox.tailscale_node:
    auth_key: "{{ vault_tailscale_key }}"
    tags: [tag:clawfleet-gateway]
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
address:
  description: The host's IPv4 address on the tailnet; null in check mode if it has none yet.
  returned: when O(state=present)
  type: str
still_joined:
  description: Whether the host was left on its tailnet.
  returned: when O(state=absent)
  type: bool
tag_owners:
  description: For a first join that asks for tags, the lines that the tailnet's policy must hold.
  returned: when O(state=present)
  type: list
  elements: str
"""

from ..module_utils._backends.tailscale_node import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
