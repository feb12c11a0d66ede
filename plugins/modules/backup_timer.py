#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: backup_timer
short_description: Keep the timer with which a host backs itself up
version_added: 0.2.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - Each day the host makes an archive in C(/var/backups/clawfleet), encrypts it with age, signs it and uploads it.
  - The public half of the host's signing key is added to the controller's list, which a restore goes by.
  - With O(state=absent) the timer and its secrets go, and the archives stay. Another fleet's timer is left alone.
  - M(clawfleet.sandbox.fleet_plan) must have run.
requirements:
  - age
  - openssh-client
  - rclone, for an upload
extends_documentation_fragment:
  - clawfleet.sandbox._internal
  - clawfleet.sandbox._common
  - clawfleet.sandbox._common.state
  - clawfleet.sandbox._backup
options:
  at: {description: "The time of day, on the host's clock.", type: str, default: "03:00"}
  keep: {description: How many archives stay on the host., type: int, default: 14}
  encrypt_to: {description: The age public keys that can open an archive., type: list, elements: str, default: []}
  uploads: {description: Whether each archive is also uploaded., type: bool, default: false}
  host_secrets:
    description: Under C(fleet_backups.upload), an rclone remote's options and its C(path), as JSON.
    type: dict
    default: {}
  trusted:
    description: The signing keys that the controller has for this host. It is a change if the host's is not among them.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Stop backing up
  clawfleet.sandbox.backup_timer:
    name: "{{ inventory_hostname }}"
    state: absent
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
signing_key:
  description: The public key that signs the archives; null with no timer, or in check mode if there is no key yet.
  returned: success
  type: str
"""

from ..module_utils._backends.backup_timer import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
