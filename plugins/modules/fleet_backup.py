#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: fleet_backup
short_description: Back a fleet host up to the controller
version_added: 0.2.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - >-
    Archives a gateway's state, workspaces and keys, or a VPS's shared folder, homes and host key, streams the archive
    to the controller and verifies it there. It holds secrets. With C(fleet_backups) it is encrypted and signed.
  - M(clawfleet.sandbox.fleet_plan) must have run.
extends_documentation_fragment:
  - clawfleet.sandbox._internal
attributes:
  check_mode:
    description: Checks that the host can be backed up, and writes nothing.
    support: full
  diff_mode:
    description: Lists the folders that are saved.
    support: full
options:
  dest: {description: The folder for archives on the controller., type: path, required: true}
  keep: {description: How many of this host's archives to keep there. V(0) keeps all., type: int, default: 0}
"""

EXAMPLES = r"""
- name: Back up, and keep the last seven
  clawfleet.sandbox.fleet_backup:
    dest: ~/clawfleet-backups
    keep: 7
"""

RETURN = r"""
archive:
  description: The archive's path on the controller.
  returned: success
  type: str
size:
  description: Its size in bytes.
  returned: success, except in check mode
  type: int
removed:
  description: The older archives that O(keep) removed.
  returned: success, except in check mode
  type: list
  elements: str
"""
