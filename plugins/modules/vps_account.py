#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: vps_account
short_description: Give each agent an unprivileged account on the VPS
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - >-
    An account has no password, no group but its own and C(clawfleet-agents), and one key, in a file of root's. Run
    M(clawfleet.sandbox.vps_sshd) first.
  - >-
    A new key ends the sessions of the old one. Removing an account ends its processes; its home stays, closed to
    all but root, and is handed back if the account returns.
  - An existing account that does not bear this fleet's mark is refused.
requirements:
  - procps
extends_documentation_fragment:
  - clawfleet.sandbox._common
  - clawfleet.sandbox._common.state
  - clawfleet.sandbox._common.fleet
  - clawfleet.sandbox._common.exclusive
options:
  <<: &item
    name: {description: The account's name., type: str}
    public_key: {description: "Its key. If omitted, the key that it has stays.", type: str}
    next_public_key: {description: "A second key, to admit beside O(public_key) during a rotation.", type: str}
    source: {description: "The one tailnet address that may use the key. If omitted, any.", type: str}
    renamed_from: {description: "An account of this fleet that is to get this name, with its home and key.", type: str}
  accounts:
    description: A list of accounts, in place of O(name).
    type: list
    elements: dict
    suboptions:
      <<: *item
      state:
        description: Overrides O(state) for this item.
        type: str
        choices: [present, absent]
"""

EXAMPLES = r"""
- name: Admit another owner's agent
  clawfleet.sandbox.vps_account:
    name: ours-guest-ferret
    public_key: "{{ lookup('ansible.builtin.file', 'ferret.pub') }}"
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
without_key:
  description: The accounts that have no key yet.
  returned: success
  type: list
  elements: str
"""

from ..module_utils._backends.vps_account import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
