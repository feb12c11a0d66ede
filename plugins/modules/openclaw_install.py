#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: openclaw_install
short_description: Install pinned Node and OpenClaw, with a service user
version_added: 0.1.0
author: The clawfleet.sandbox maintainers
description:
  - >-
    Installs both under C(/opt/clawfleet), owned by root, beside any other Node on the host. Node is checked against
    its SHA-256 sum, and each npm package against the lock file.
  - Writes C(/usr/local/bin/openclaw), which runs OpenClaw as the service user, whoever calls it.
  - The user joins the C(docker) group, if there is one, which makes it as good as root on this host.
extends_documentation_fragment:
  - clawfleet.sandbox._common
  - clawfleet.sandbox._common.state
options:
  version: {description: OpenClaw's version., type: str, default: 2026.9.6}
  manifests:
    description: The texts of C(package.json) and C(package-lock.json) for that version, by file name.
    type: dict
    default: {}
  node_version: {description: Node's version., type: str, default: 24.16.0}
  node_url: {description: "Node's download site, or a mirror laid out like it.", type: str, default: "https://nodejs.org/dist"}
  node_sha256: {description: "The SHA-256 sum of Node's C(.tar.gz). Built in for the default version.", type: str}
  npm_registry: {description: An npm mirror., type: str}
  user: {description: The service user. An existing one is kept., type: str, default: openclaw}
  uid: {description: The uid for a new user., type: int}
  home: {description: "The user's home. C(/home/USER) if omitted.", type: str}
  adopt:
    description:
      - Go on although the host has an OpenClaw config, or an C(openclaw) command, that this collection did not write.
      - The command is backed up.
    type: bool
    default: false
  delete_data:
    description: With O(state=absent), also delete the user and its home, if this module made them.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Install OpenClaw
  clawfleet.sandbox.openclaw_install:
    manifests:
      package.json: "{{ lookup('ansible.builtin.file', 'package.json') }}"
      package-lock.json: "{{ lookup('ansible.builtin.file', 'package-lock.json') }}"
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
uid:
  description: The user's uid; -1 in check mode if it does not exist yet.
  returned: when O(state=present)
  type: int
gid:
  description: The user's gid, likewise.
  returned: when O(state=present)
  type: int
"""

import os

from ..module_utils import _accounts, _gateway_unit
from ..module_utils._files import (
    back_up,
    ensure_file,
    ensure_folder,
    holds_files,
    read_record,
    read_text,
    remove,
    write_record,
)
from ..module_utils._gateway_config import CONFIG_RECORD, refuse_foreign_config
from ..module_utils._host import Account, Host, HostError, find_account
from ..module_utils._module import STATE, Params, run_module
from ..module_utils._names import MARK, PATH, URL, USER_NAME, VERSION, require
from ..module_utils._openclaw_cli import COMMAND
from ..module_utils._openclaw_release import PREFIX, ensure_node, ensure_openclaw

RECORD = "openclaw"
DESCRIPTION = "OpenClaw gateway made by clawfleet.sandbox"
ARGUMENT_SPEC: Params = {
    "version": {"type": "str", "default": "2026.9.6"},
    "manifests": {"type": "dict", "default": {}},
    "node_version": {"type": "str", "default": "24.16.0"},
    "node_url": {"type": "str", "default": "https://nodejs.org/dist"},
    "node_sha256": {"type": "str"},
    "npm_registry": {"type": "str"},
    "user": {"type": "str", "default": "openclaw"},
    "uid": {"type": "int"},
    "home": {"type": "str"},
    "adopt": {"type": "bool", "default": False},
    "delete_data": {"type": "bool", "default": False},
    **STATE,
}


def command_is_foreign() -> bool:
    return os.path.lexists(COMMAND) and not read_record(RECORD) and MARK not in (read_text(COMMAND) or "")


def ensure_user(host: Host, name: str, uid: int | None, home: str) -> Account:
    user = find_account(name)
    if user and (user.uid == 0 or user.home != home or uid not in (None, user.uid)):
        raise HostError(
            f"The user {name} exists, with uid {user.uid} and home {user.home}. "
            "Set openclaw_uid and openclaw_home to match, or openclaw_user to another name. It cannot be root."
        )
    if not user and holds_files(home):
        raise HostError(f"{home} already holds files, and would become {name}'s. Set openclaw_home to a new folder.")
    user = user or _accounts.create(host, name, home, DESCRIPTION, "--system", *([f"--uid={uid}"] if uid else []))
    if _accounts.find_group("docker"):
        _accounts.ensure_member(host, user, "docker")
    if _accounts.description_of(name) in (DESCRIPTION, None):
        ensure_folder(host, home, 0o700, user)
    ensure_folder(host, f"{home}/.openclaw", 0o700, user)
    return user


def uninstall(host: Host, params: Params) -> None:
    if not command_is_foreign():
        remove(host, COMMAND)
    remove(host, PREFIX)
    write_record(host, RECORD, {})
    user = find_account(params["user"])
    if not user or _accounts.description_of(user.name) != DESCRIPTION:
        return
    if params["delete_data"]:
        # The user goes last, because only it shows that the home is ours.
        _accounts.end_processes(host, user)
        remove(host, user.home)
        write_record(host, CONFIG_RECORD, {})
        _accounts.delete(host, user)
    else:
        _accounts.ensure_member(host, user, "docker", member=False)


def apply(host: Host, params: Params) -> Params:
    name = require(USER_NAME, params["user"], "user")
    if params["state"] == "absent":
        uninstall(host, params)
        return {}
    home = require(PATH, params["home"] or f"/home/{name}", "home")
    version, node_version = (require(VERSION, params[key], key) for key in ("version", "node_version"))
    registry = params["npm_registry"] and require(URL, params["npm_registry"], "npm_registry")
    if sorted(params["manifests"]) != ["package-lock.json", "package.json"]:
        raise HostError("manifests must hold package.json and package-lock.json, and nothing else.")
    if not params["adopt"]:
        refuse_foreign_config(_gateway_unit.config_path(home))
        if command_is_foreign():
            raise HostError(f"We did not write {COMMAND}. To back it up and replace it, set openclaw_adopt to true.")

    user = ensure_user(host, name, params["uid"], home)
    node = ensure_node(host, node_version, require(URL, params["node_url"], "node_url"), params["node_sha256"])
    program = ensure_openclaw(host, version, node, params["manifests"], registry)
    if command_is_foreign():
        back_up(host, COMMAND)
    ensure_file(host, COMMAND, _gateway_unit.command(user, node, program), 0o755)
    write_record(host, RECORD, {"version": version})
    return {"uid": user.uid, "gid": user.gid}


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
