"""Find a gateway that was built by hand, and read all that configures it."""

from __future__ import annotations

import base64
import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path

from .._core.config_keys import dig
from .._core.errors import HostError
from .._gateway import hand_built
from .._gateway.account_state import paired_people
from .._gateway.config import is_managed
from .._system.files import json_object, read_text
from .._system.host import Account, Host
from .._system.module import Params

ARGUMENT_SPEC: Params = {"config": {"type": "path"}}
# Past what an import takes, so that it is the import that names the limit.
MAX_FILE_BYTES = 2**20
MAX_FILES = 400
_QUOTED = re.compile(rb"""["']([^"'\r\n\0]{1,255})(?=["'])""")


def choose(wanted: str | None) -> tuple[str, Account]:
    found = hand_built.configs_on_host()
    chosen = [path for path in found if wanted in (None, path)]
    if len(chosen) != 1 and found:
        listed = ", ".join(f"{path} ({user.name})" for path, user in found.items())
        raise HostError(f"This host has these gateways: {listed}. Choose one with -e import_config=PATH.")
    if not chosen:
        raise HostError(
            "No user here has ~/.openclaw/openclaw.json, and no systemd unit runs a gateway. "
            "If it runs in a container, copy its config to the controller and pass import_file."
        )
    if is_managed(chosen[0]):
        raise HostError(f"{chosen[0]} was written by clawfleet.sandbox. Use the inventory that it came from.")
    return chosen[0], found[chosen[0]]


def _content(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read(MAX_FILE_BYTES)


def with_includes(config: str) -> dict[str, bytes]:
    """The host has no JSON5 parser. So where a file says $include, each file that it quotes counts as included."""
    folder, queue, files = Path(config).parent.resolve(), [config], {config: _content(config)}
    while queue:
        path = queue.pop(0)
        for name in _QUOTED.findall(files[path]) if b"$include" in files[path] else ():
            other = os.path.normpath(os.path.join(os.path.dirname(path), os.fsdecode(name)))
            if other not in files and os.path.isfile(other) and Path(other).resolve().is_relative_to(folder):
                if len(files) >= MAX_FILES:
                    raise HostError(f"{config} names more than {MAX_FILES} files. Join some.")
                files[other] = _content(other)
                queue.append(other)
    return files


def used_workspaces(user: Account, state: str, texts: Iterable[bytes]) -> list[str]:
    """In the state folder, and in or below any folder that the config quotes."""
    quoted = (os.fsdecode(name) for text in texts for name in _QUOTED.findall(text))
    named = {re.sub(r"^(~|\$\{?HOME\}?)", lambda _: user.home, name) for name in quoted}
    roots = [glob.escape(os.path.normpath(name)) for name in {state, *named} if name.startswith("/")]
    found = (path for root in roots for below in ("", "/*") for path in glob.glob(f"{root}{below}/AGENTS.md"))
    return sorted(set(map(os.path.dirname, found)))


def _plugin(folder: str, source: str) -> list[Params]:
    """Nothing, for a folder that holds no plugin."""
    manifest, package = (json_object(read_text(f"{folder}/{name}.json")) for name in ("openclaw.plugin", "package"))
    if not isinstance(manifest.get("id"), str):
        return []
    is_local = package.get("private") or os.path.islink(folder) or os.path.exists(f"{folder}/.git")
    described = {key: package.get(key) for key in ("name", "version")}
    return [{"id": manifest["id"], **described, "source": "other" if is_local else source}]


def installed_plugins(state: str) -> list[Params]:
    """The latest install comes last, since OpenClaw keeps earlier ones for a while."""
    root = glob.escape(state)
    found = [one for folder in sorted(glob.glob(f"{root}/extensions/*")) for one in _plugin(folder, "unknown")]
    for project in sorted(
        filter(os.path.isfile, glob.glob(f"{root}/npm/projects/*/package.json")), key=os.path.getmtime
    ):
        for name, wanted in dig(json_object(read_text(project)), "dependencies").items():
            # An archive, a repository or an alias is given by a path or a URL.
            source = "other" if re.search("[:/]", str(wanted)) else "npm"
            found += _plugin(f"{os.path.dirname(project)}/node_modules/{name}", source)
    return found


def apply(host: Host, params: Params) -> Params:
    config, user = choose(params["config"])
    units = [unit for unit in hand_built.units_of(user) if unit.config == config]
    unit = max(units, key=lambda unit: unit.is_running(host), default=None)
    state = unit.state_folder if unit else os.path.dirname(config)
    dotenv = [f"{user.home}/.config/openclaw/gateway.env", f"{state}/.env"]
    own = unit.service.environment_files if unit else []
    parts = with_includes(config)
    files = parts | {path: _content(path) for path in (*dotenv, *own) if os.path.isfile(path)}
    targets = re.findall(r" TCP4?:([\w.-]+:\d+)", "".join(hand_built.bridges().values()))
    return {
        "gateway": {
            "user": user.name,
            "home": user.home,
            "config": config,
            "state": state,
            "workspaces": used_workspaces(user, state, parts.values()),
            "unit": unit and unit.path,
            "version": unit and unit.version,
            "plugins": installed_plugins(state),
            "paired": paired_people(state),
            "options": {name: unit.option(name) for name in ("port", "bind", "token")} if unit else {},
            "environment": unit.service.environment if unit else {},
            "environment_files": [path for path in own if path in files],
            "dotenv_files": [path for path in dotenv if path in files],
            "bridges": sorted(hand_built.bridges()),
            "servers": [target for target in targets if not target.startswith(("127.", "localhost"))],
            "files": {path: base64.b64encode(content).decode() for path, content in files.items()},
        }
    }
