#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: openclaw_workspace
short_description: Prepare agents' workspaces
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - >-
    Makes the folder, writes C(SOUL.md) if there is none, keeps one marked block in C(AGENTS.md), and gives files
    that another user owns back to the gateway's user.
  - >-
    An agent can write here, so no link is followed, and a hard-linked file is left alone. An C(AGENTS.md) that is
    not a regular file of at most 1 MiB is moved aside.
  - With O(state=absent) only the block goes. The workspace always stays.
extends_documentation_fragment:
  - clawfleet.sandbox._common
  - clawfleet.sandbox._common.state
options:
  <<: &item
    name: {description: The workspace's absolute path., type: str}
    soul: {description: The first text of C(SOUL.md). The agent may change it later., type: str}
    block: {description: The text of the marked block in C(AGENTS.md)., type: str}
    shared: {description: It is a folder that agents share and gets nothing of OpenClaw's., type: bool, default: false}
  workspaces:
    description: A list of workspaces, in place of O(name).
    type: list
    elements: dict
    suboptions:
      <<: *item
      state:
        description: Overrides O(state) for this item.
        type: str
        choices: [present, absent]
  user: {description: The gateway's user., type: str, default: openclaw}
"""

EXAMPLES = r"""
- name: Prepare scout's workspace
  clawfleet.sandbox.openclaw_workspace:
    name: /home/openclaw/workspaces/scout
    soul: You are Scout. You find things out.
    block: You have no network.
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._backends.openclaw_workspace import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
