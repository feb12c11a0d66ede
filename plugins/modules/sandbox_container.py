#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: sandbox_container
short_description: Remove the sandboxes that no longer match their settings, or are stuck
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - >-
    OpenClaw makes a sandbox at an agent's first turn, and keeps one that is in use even after its settings or image
    change. This module removes the stale ones, through OpenClaw's own command, so that the next turn makes them
    anew. It starts no container.
  - >-
    It also removes a sandbox that cannot start a process, because it is paused or has stayed at its limit of
    processes or memory for three seconds. One with a writable root is stopped instead, which keeps its files.
  - If the agent installed anything in a stale sandbox, a warning lists it.
  - It looks only at containers that have OpenClaw's label and a name that starts with C(clawfleet-).
requirements:
  - python3-docker
extends_documentation_fragment:
  - clawfleet.sandbox._internal
  - clawfleet.sandbox._common
  - clawfleet.sandbox._common.state
options:
  <<: &item
    name: {description: "The agent's id, C(ID.browser), or V(_shared) for the sandbox that agents share.", type: str}
    fingerprint: {description: The value that C(CLAWFLEET_SANDBOX) must have in the container., type: str}
    image: {description: The tag of the image that it must run., type: str}
    network: {description: The one network that it must be on., type: str, default: none}
    memory: {description: "Its memory limit, in bytes.", type: int}
    cpus: {description: Its CPU limit., type: float}
    pids: {description: Its process limit., type: int}
    as_user: {description: Whether it must run as O(user)., type: bool, default: true}
  sandboxes:
    description: A list of agents' sandboxes, in place of O(name).
    type: list
    elements: dict
    suboptions:
      <<: *item
      state:
        description: Overrides O(state) for this item.
        type: str
        choices: [present, absent]
  user:
    description: The gateway's user.
    type: str
    default: openclaw
  docker:
    description: How the gateway reaches Docker. A sandbox that was made the other way is moved over, with its files.
    type: str
    choices: [full, broker]
    version_added: 0.3.0
  exclusive:
    description: Also remove the sandboxes of agents that are not listed.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Have scout's sandbox made anew at its next turn
  clawfleet.sandbox.sandbox_container:
    name: scout
    state: absent
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._backends.sandbox_container import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
