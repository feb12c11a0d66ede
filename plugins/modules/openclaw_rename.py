#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: openclaw_rename
short_description: Move an agent's history, workspace and key to a new id
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - >-
    Stops the gateway, copies the databases to C(~/clawfleet-backups), and moves what the old id had. Run
    M(clawfleet.sandbox.openclaw_gateway) next, with a config that has the new id.
  - If both ids have a history or a workspace, nothing is changed. A rename that was cut off is finished by the next.
extends_documentation_fragment:
  - clawfleet.sandbox._internal
  - clawfleet.sandbox._common
options:
  agents:
    description: The renames.
    type: list
    elements: dict
    required: true
    suboptions:
      name: {description: The new id., type: str, required: true}
      renamed_from: {description: The old id., type: str, required: true}
      workspace: {description: Where its workspace is to be., type: str, required: true}
      old_workspace: {description: Where its workspace was., type: str, required: true}
      bots:
        description: The channels on which it has a bot. That account and its link take the new id too.
        type: list
        elements: str
        default: []
      may_be_new:
        description: Go on although the gateway has neither id. Otherwise that is taken for a typing mistake.
        type: bool
        default: false
  user: {description: The gateway's user., type: str, default: openclaw}
"""

EXAMPLES = r"""
- name: Rename scout
  clawfleet.sandbox.openclaw_rename:
    agents:
      - name: ranger
        renamed_from: scout
        workspace: /home/openclaw/workspaces/ranger
        old_workspace: /home/openclaw/workspaces/scout
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._backends.openclaw_rename import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
