#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: host_backup
short_description: Archive what a fleet host has that its inventory cannot make again
version_added: 0.2.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - The half of M(clawfleet.sandbox.fleet_backup) that runs on the host. The gateway can stay running.
  - The archive holds secrets. It has mode 0600, and belongs to the owner of its folder.
extends_documentation_fragment:
  - clawfleet.sandbox._internal
  - clawfleet.sandbox._common
  - clawfleet.sandbox._backup
attributes:
  idempotent:
    description: Each call makes a new archive, and an existing O(dest) is refused.
    support: none
options:
  dest: {description: The archive's path on the host., type: path, required: true}
  encrypt_to:
    description:
      - The age public keys to encrypt it to. It is then signed too, with the key of M(clawfleet.sandbox.backup_timer).
    type: list
    elements: str
    default: []
  made: {description: "For O(state=copied), what RV(made) was. An encrypted archive needs this.", type: str}
  state:
    description: V(made) writes and verifies it. V(copied) records it as the host's last backup, and deletes it.
    type: str
    choices: [made, copied]
    default: made
"""

EXAMPLES = r"""
- name: Archive a gateway to a mounted disk
  clawfleet.sandbox.host_backup:
    name: "{{ inventory_hostname }}"
    user: openclaw
    home: /home/openclaw
    dest: /mnt/backups/gateway.tar.gz
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
made:
  description: When it was made, in UTC.
  returned: when an archive was made
  type: str
roots:
  description: The files and folders in it.
  returned: when an archive was made
  type: list
  elements: str
seal:
  description: The digest of its content.
  returned: when an archive was made
  type: str
signature:
  description: The content of the signature's file, which is O(dest) with C(.sig) added.
  returned: when an encrypted archive was made
  type: str
signing_key:
  description: The public key of that signature.
  returned: when an encrypted archive was made
  type: str
"""

from ..module_utils._backends.host_backup import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
