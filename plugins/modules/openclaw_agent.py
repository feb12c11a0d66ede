#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: openclaw_agent
short_description: Add, change or remove agents in an existing OpenClaw config
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - >-
    Edits the named agents and nothing else. Comments, layout, line endings and all other keys of a JSON5 file stay,
    and so does its choice of C(agents.list) or C(agents.entries).
  - >-
    The installed OpenClaw validates the result before it replaces the file. A running gateway then reloads it by
    itself.
  - >-
    When a second agent arrives, OpenClaw needs to know which is the default, so the one that was there gets
    C(default: true). In a config with no agents, that is OpenClaw's implicit C(main).
  - An agent that a binding still names is not removed. Workspaces are never touched.
requirements:
  - python3-json5
  - OpenClaw, unless O(validate=false)
extends_documentation_fragment:
  - clawfleet.sandbox._common
  - clawfleet.sandbox._common.state
options:
  <<: &item
    name: {description: The agent's id., type: str}
    workspace: {description: Its workspace folder., type: str}
    model: {description: "A model, or a mapping with C(primary) and C(fallbacks).", type: raw}
    identity: {description: OpenClaw's C(identity) object., type: dict}
    sandbox: {description: OpenClaw's C(sandbox) object., type: dict}
    tools: {description: OpenClaw's C(tools) object., type: dict}
    config: {description: Any other keys of the agent's entry., type: dict}
  agents:
    description: A list of agents, in place of O(name).
    type: list
    elements: dict
    suboptions:
      <<: *item
      state:
        description: Overrides O(state) for this item.
        type: str
        choices: [present, absent]
  replace:
    description:
      - Make each listed agent's entry exactly what is given.
      - Otherwise what is given is merged into it, and a null value removes a key.
    type: bool
    default: false
  path:
    description: The config file, which must exist. Its owner and mode are kept.
    type: path
    default: ~/.openclaw/openclaw.json
  executable:
    description: The C(openclaw) command. It runs as the file's owner.
    type: str
    default: openclaw
  validate:
    description: Have OpenClaw check the result. Errors, and warnings that the file did not have before, are refused.
    type: bool
    default: true
  backup:
    description: Keep a copy of the old file beside it, with the same owner and mode.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Add a sandboxed agent to a gateway that was built by hand
  clawfleet.sandbox.openclaw_agent:
    path: /home/claw/.openclaw/openclaw.json
    name: scout
    model: anthropic/claude-sonnet-5
    identity: {name: Scout}
    sandbox: {mode: all, scope: agent, workspaceAccess: rw}

- name: Change one agent and remove another, in one write
  clawfleet.sandbox.openclaw_agent:
    path: /home/claw/.openclaw/openclaw.json
    agents:
      - name: scout
        tools: {deny: [group:runtime]}
      - name: archivist
        state: absent
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
backup_file:
  description: Where the old file was copied to.
  returned: when O(backup=true) and the file changed
  type: str
"""

from ..module_utils._backends.openclaw_agent import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
