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
  - >-
    It keeps O(files) in the workspace, and removes those that it deployed before and that are no longer listed. What
    else stands at their names is moved to C(.clawfleet/kept), with a warning.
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
    files:
      description: The files to keep there. An empty list removes them, and without this option they are left alone.
      type: list
      elements: dict
      suboptions:
        path: {description: Its path in the workspace. No part may be hidden., type: str, required: true}
        sha256: {description: Its key in O(contents)., type: str, required: true}
        executable: {description: Whether it can be run., type: bool, default: false}
    sandbox:
      description:
        - What the agent's sandbox has, so that OpenClaw need not find a skill's requirements on the host.
        - It counts only with O(files). The sandbox is removed when a folder of skills first appears.
      type: dict
      suboptions:
        images: {description: The images whose programs count., type: list, elements: str, default: []}
        env: {description: The names of its variables., type: list, elements: str, default: []}
        version: {description: The installed OpenClaw whose bundled skills are copied if they need that., type: str}
        bundled: {description: The bundled skills to consider. Empty is all., type: list, elements: str, default: []}
  contents:
    description: The files' bytes in base64, by their SHA-256. Only those in RV(needed) must be given.
    type: dict
    default: {}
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

- name: Keep a file there
  clawfleet.sandbox.openclaw_workspace:
    name: /home/openclaw/workspaces/scout
    files: [{path: USER.md, sha256: "{{ text | hash('sha256') }}"}]
    contents: "{{ {text | hash('sha256'): text | b64encode} }}"
  vars:
    text: Your owner lives in Berlin.
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
needed:
  description: In check mode, the keys that O(contents) would have to hold and does not.
  returned: success
  type: list
  elements: str
"""

from ..module_utils._backends.openclaw_workspace import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
