"""An import without the disk or Ansible: from files in a mapping, through the YAML that it writes, to a plan."""

from __future__ import annotations

import errno
import json
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest
import yaml
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._import.convert import Imported, import_config
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._import.draft import ImportRefusedError
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._import.text import inventory_files, report

from .support import Data, nested, sound

STATE = "/home/openclaw/.openclaw"
LOOSE = "skills.entries.mine.config"
BOXED = {"sandbox": {"mode": "all"}}


class Unsafe(str):
    pass


class Loader(yaml.SafeLoader):
    pass


Loader.add_constructor("!unsafe", lambda loader, node: Unsafe(loader.construct_scalar(node)))


def rendered(value: Any, known: Data) -> Any:
    if isinstance(value, dict):
        return {key: rendered(inner, known) for key, inner in value.items()}
    if isinstance(value, list):
        return [rendered(inner, known) for inner in value]
    if type(value) is not str:
        return value
    return re.sub(r"\{\{(.*?)\}\}", lambda found: rendered(known.get(found[1].strip(), ""), known), value)


@dataclass
class Result:
    variables: Data
    vault: Data
    report: dict[str, list[str]]
    # All that is written, but for the vault.
    public: str

    @cached_property
    def planned(self) -> Data:
        return sound(self.variables, vps={"tailscale_tags": ["tag:vps"]})["gw"]["gateway"]["config"]

    @property
    def agents(self) -> Data:
        return self.variables["openclaw_agents"]

    def says(self, heading: str, *words: str) -> bool:
        return any(all(word in line for word in words) for line in self.report.get(heading, []))


def imported(config: Data | str | bytes, others: Data | None = None, locks: Path | None = None) -> Result:
    def read(path: str, limit: int) -> bytes:
        content = {"openclaw.json": config, **(others or {})}.get(path.removeprefix("/old/"))
        if content is None:
            raise OSError(errno.ENOENT, "No such file")
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        return (text.encode() if isinstance(text, str) else text)[:limit]

    return result_of(import_config("/old/openclaw.json", read, locks=locks), locks)


def result_of(found: Imported, locks: Path | None = None) -> Result:
    files = inventory_files("gw", found)
    vault = yaml.load(files.pop("host_vars/gw/vault.yml", ""), Loader) or {}
    written = yaml.load(files["host_vars/gw/openclaw.yml"], Loader)
    variables = rendered(written, written | vault) | ({"openclaw_locks": str(locks)} if locks else {})
    result = Result(variables, vault, report(found.notes), "\n".join(files.values()))
    # Only a missing lock, which the report must name, may keep an import from being planned.
    assert result.says("To do", "sandbox.lock") or result.planned
    return result


def loose(value: object) -> Data:
    """A config with this at LOOSE, where OpenClaw takes anything."""
    return nested(LOOSE, value)


def refusal(config: Data | str | bytes, others: Data | None = None) -> str:
    with pytest.raises(ImportRefusedError) as caught:
        imported(config, others)
    return str(caught.value)


def roster(defaults: Data | None = None, **agents: Data) -> Data:
    listed = [{"id": name, **entry} for name, entry in agents.items()]
    return {"agents": {"list": listed, **({"defaults": defaults} if defaults else {})}}
