#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: openclaw_agent
short_description: Add, change or remove agents in an existing OpenClaw config
version_added: 0.1.0
author: The clawfleet.sandbox maintainers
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
    model: anthropic/claude-sonnet-4-6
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

import importlib.util
import os
import pwd
import shutil
import stat
from pathlib import Path

from ..module_utils import _json5_edit
from ..module_utils._agent_entries import exact_ids, with_agents
from ..module_utils._config_diff import describe
from ..module_utils._files import back_up, read_text, write_file
from ..module_utils._gateway_config import is_managed
from ..module_utils._host import Account, Host, HostError
from ..module_utils._module import Params, one_or_many, run_module, split_items
from ..module_utils._names import AGENT_ID, require
from ..module_utils._openclaw_cli import OpenClaw, refusal

SECTIONS: Params = {
    "workspace": {"type": "str"},
    "model": {"type": "raw"},
    "identity": {"type": "dict"},
    "sandbox": {"type": "dict"},
    "tools": {"type": "dict"},
}
ARGUMENT_SPEC: Params = {
    **one_or_many("agents", {"name": {"type": "str"}, **SECTIONS, "config": {"type": "dict"}}),
    "replace": {"type": "bool", "default": False},
    "path": {"type": "path", "default": "~/.openclaw/openclaw.json"},
    "executable": {"type": "str", "default": "openclaw"},
    "validate": {"type": "bool", "default": True},
    "backup": {"type": "bool", "default": False},
}


def entry_of(item: Params) -> Params:
    entry: Params = exact_ids(
        {**(item["config"] or {}), **{key: item[key] for key in SECTIONS if item[key] is not None}}
    )
    # YAML reads an unquoted `off` as false.
    if isinstance(entry.get("sandbox"), dict) and entry["sandbox"].get("mode") is False:
        entry["sandbox"]["mode"] = "off"
    return entry


def owner_of(path: str) -> Account:
    found = os.stat(path)
    try:
        entry = pwd.getpwuid(found.st_uid)
    except KeyError as error:
        raise HostError(f"{path} belongs to uid {found.st_uid}, which is no user. Give it to the gateway's.") from error
    return Account(entry.pw_name, found.st_uid, found.st_gid, entry.pw_dir)


def validate(host: Host, executable: str, path: str, old: str, new: str) -> None:
    program = shutil.which(executable)
    if not program:
        host.lacks(f"The command {executable}", "Set executable to its full path, or validate to false.")
        return
    openclaw = OpenClaw(host, owner_of(path), program)
    verdict = openclaw.judge(path, new)
    known = openclaw.judge(path, old).warnings if verdict.warnings and not verdict.errors else verdict.warnings
    if problems := verdict.errors + [warning for warning in verdict.warnings if warning not in known]:
        raise refusal(path, problems)


def apply(host: Host, params: Params) -> Params:
    items, absent = split_items(params, "agents")
    present = {require(AGENT_ID, item["name"].lower(), "name"): entry_of(item) for item in items}
    # A dotfile manager's link stays a link.
    path = os.path.realpath(params["path"])
    if not os.path.isfile(path):
        if present:
            host.lacks(f"The config {path}", "Set path to the gateway's openclaw.json.")
        return {}
    if not importlib.util.find_spec("json5"):
        host.lacks("The json5 library for Python", "Install python3-json5, or use the openclaw_agents role.")
        return {}
    try:
        text = Path(path).read_bytes().decode()
        old = _json5_edit.load(text)
        if not isinstance(old, dict):
            raise HostError("it does not hold an object")
        new = with_agents(old, present, [name.lower() for name in absent], replace=params["replace"])
        if new is old:
            return {}
        edited = _json5_edit.rewrite(text, old, new)
    except (HostError, UnicodeDecodeError) as error:
        raise HostError(f"{path} is unchanged: {error}.") from error

    if is_managed(path):
        host.warnings.append(f"{path} is derived from an inventory, so the next run of site.yml will undo this.")
    if params["validate"]:
        validate(host, params["executable"], path, text, edited)
    if not host.change(path, *describe(old, new)):
        return {}
    if read_text(path) != text:
        raise HostError(f"Something else wrote {path} just now, so it was left alone. Run again.")
    result = {"backup_file": back_up(host, path)} if params["backup"] else {}
    write_file(path, edited, stat.S_IMODE(os.stat(path).st_mode), owner_of(path))
    return result


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
