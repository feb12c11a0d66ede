#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: token_rotation
short_description: Replace a gateway's token, its link key, and the pair tokens that derive from them
version_added: 0.2.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - >-
    Changes tokens in the live config of M(clawfleet.sandbox.openclaw_gateway), and nothing else there. If the gateway
    does not become ready on them, the previous ones are put back. A stopped gateway stays stopped.
  - A link key's steps each wait until the one before is done on its gateway and on all its peers.
extends_documentation_fragment:
  - clawfleet.sandbox._internal
  - clawfleet.sandbox._common
attributes:
  idempotent:
    description: Each call with O(renew) makes new tokens. The other steps can be repeated.
    support: partial
options:
  step:
    description:
      - V(offer) makes the next link key, unless a rotation is under way.
      - V(add) gives senders the tokens of both keys, V(switch) has receivers take the new, and V(drop) ends the old.
      - V(renew) does what O(renew) lists, and restarts the gateway.
    type: str
    choices: [offer, add, switch, drop, renew]
    required: true
  own_key:
    description: Whether this gateway's own link key takes the step.
    type: bool
    default: false
  peer_keys:
    description: By linked gateway, a list of its public key in force and, until V(drop), its other one.
    type: dict
    default: {}
  renew:
    description:
      - V(pairs) is the tokens between this gateway's own agents.
      - V(gateway) is the gateway's token, and those too, since they derive from it.
    type: list
    elements: str
    choices: [gateway, pairs]
    default: []
  config:
    description: As for M(clawfleet.sandbox.openclaw_gateway). Only the places of its pair tokens are read.
    type: dict
    required: true
  pair_tokens:
    description: As for M(clawfleet.sandbox.openclaw_gateway).
    type: dict
    default: {}
  user: {description: The gateway's user., type: str, default: openclaw}
  timeout: {description: Seconds for the gateway to become ready., type: int, default: 420}
"""

EXAMPLES = r"""
- name: Renew the token of a gateway whose agents message nobody
  clawfleet.sandbox.token_rotation:
    step: renew
    renew: [gateway]
    config: {}
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
old_key:
  description: The public link key that is to go.
  returned: after V(offer) with O(own_key), if there is a link key
  type: str
new_key:
  description: The one that is to stay. Null in check mode, until it is made.
  returned: with RV(old_key)
  type: str
public_key:
  description: The one of those two that is in force.
  returned: with RV(old_key)
  type: str
resumed:
  description: Whether an earlier call made RV(new_key).
  returned: with RV(old_key)
  type: bool
"""

from ..module_utils._backends.token_rotation import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
