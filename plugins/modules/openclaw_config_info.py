#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: openclaw_config_info
short_description: Find a gateway that was built by hand, and read all that configures it
version_added: 0.2.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - B(What it returns holds the gateway's secrets. Call it with C(no_log).)
  - Looks in each user's C(~/.openclaw), and at each user or system unit that runs C(openclaw gateway).
  - Changes nothing, and does not run OpenClaw.
extends_documentation_fragment:
  - clawfleet.sandbox._internal
  - clawfleet.sandbox._common
options:
  config:
    description: Which C(openclaw.json), on a host that has several.
    type: path
"""

EXAMPLES = r"""
- name: Read the gateway
  clawfleet.sandbox.openclaw_config_info:
  register: found
  no_log: true
"""

RETURN = r"""
gateway:
  description: For the option C(found) of M(clawfleet.sandbox.fleet_import). Its layout is internal, and may change.
  returned: success
  type: dict
"""

from ..module_utils._backends.openclaw_config_info import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply, changes_host=False)


if __name__ == "__main__":
    main()
