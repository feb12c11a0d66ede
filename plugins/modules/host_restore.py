#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: host_restore
short_description: Put a backup's data in place, for site.yml to build the host around
version_added: 0.2.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - The half of M(clawfleet.sandbox.fleet_restore) that runs on the host.
  - It stops the gateway and leaves it stopped, removes its sandboxes, and ends agents' sessions on a VPS.
  - It makes the service user or the agents' accounts, and gives files to them by name.
  - It writes only to the places that its options name, whatever the archive holds.
extends_documentation_fragment:
  - clawfleet.sandbox._internal
  - clawfleet.sandbox._common
  - clawfleet.sandbox._backup
options:
  src: {description: The archive's path on the host., type: path}
  manifest:
    description:
      - An archive's manifest and seal. Without O(src) it only checks, and returns RV(needed).
      - With O(src), an archive that has another seal is refused.
    type: dict
  identity:
    description: The age key that opens O(src), if that is encrypted. No signature is checked here.
    type: str
  version: {description: The version of OpenClaw that is to run. An archive from a later one is refused., type: str}
  uid: {description: The uid for a new service user., type: int}
  replace:
    description: Move data that is already there aside, rather than fail. Each such call restores again.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Restore a gateway from a mounted disk
  clawfleet.sandbox.host_restore:
    name: "{{ inventory_hostname }}"
    user: openclaw
    home: /home/openclaw
    src: /mnt/backups/gateway.tar.gz
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
needed:
  description: False if this archive has been restored here before.
  returned: success
  type: bool
moved_aside:
  description: Where the data that was there now is.
  returned: success
  type: list
  elements: str
"""

from ..module_utils._backends.host_restore import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
