#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: fleet_restore
short_description: Bring a backup from the controller or a remote to its host
version_added: 0.2.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - Verifies the archive, and refuses a damaged one, another host's or a later format before it contacts the host.
  - An encrypted one must be signed, under its name, with a key that the controller has kept for the host.
  - It restores data only, and leaves a gateway stopped. C(restore.yml) goes on to build the host.
  - M(clawfleet.sandbox.fleet_plan) must have run.
requirements:
  - age on the controller, for an encrypted archive
  - rclone on the controller, for O(remote)
extends_documentation_fragment:
  - clawfleet.sandbox._internal
attributes:
  check_mode:
    description: Makes every check, and copies nothing.
    support: full
  diff_mode:
    description: Lists the folders that are restored.
    support: full
options:
  src:
    description: An archive, or a folder from which to take this host's newest. With O(remote), an archive's name.
    type: path
  remote:
    description: V(upload) downloads it from the remote of C(fleet_backups), and V(NAME:FOLDER) from one of your own.
    type: str
  identity:
    description: The file with the age key that opens an encrypted archive. The key stays on the controller.
    type: path
  replace:
    description: Move data that is already on the host aside, rather than fail.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Restore the newest backup
  clawfleet.sandbox.fleet_restore:
    src: ~/clawfleet-backups
"""

RETURN = r"""
archive:
  description: The archive that was chosen.
  returned: success
  type: str
made:
  description: When it was made, in UTC.
  returned: success
  type: str
signed:
  description: Whether it was encrypted and signed.
  returned: success
  type: bool
needed:
  description: False if it has been restored to this host before.
  returned: success
  type: bool
moved_aside:
  description: Where the data that was on the host now is.
  returned: success
  type: list
  elements: str
"""
