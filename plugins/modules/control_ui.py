#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: control_ui
short_description: Serve a gateway's Control UI on its tailnet
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - >-
    Points Tailscale Serve, at the root of the host's HTTPS port, to a relay in front of the gateway. The relay admits
    only people's devices, not tagged nodes, and passes on neither A2A nor the routes of this collection's plugin.
  - The gateway must list C(127.0.44.3), from which the relay calls it, in C(gateway.trustedProxies).
  - Routes of Serve that this module did not make are never changed. If one is in the way, the module fails.
requirements:
  - haproxy
  - tailscale, on a tailnet that issues HTTPS certificates
extends_documentation_fragment:
  - clawfleet.sandbox._common
  - clawfleet.sandbox._common.state
  - clawfleet.sandbox._common.fleet
options:
  gateway_port:
    description: The port on which the gateway listens, on loopback.
    type: int
    default: 18789
"""

EXAMPLES = r"""
- name: Serve the Control UI
  clawfleet.sandbox.control_ui:
    gateway_port: 18789
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
url:
  description: The Control UI's address; null if it is not served, or in check mode if the host is not ready for it.
  returned: success
  type: str
"""

from ..module_utils._backends.control_ui import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
