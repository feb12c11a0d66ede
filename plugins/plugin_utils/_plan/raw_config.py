"""Raw OpenClaw config from the inventory, which may add to what we derive but not undo it unnoticed."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any

from ...module_utils._core.agent_entries import exact_ids, merge_patch
from ...module_utils._core.config_diff import KeyPath, is_secret_path
from ...module_utils._core.config_keys import dig
from .._inventory.gather import Unreadable
from .._inventory.model import Data
from .._inventory.problems import Place, suggestion
from .._inventory.secret_marker import FROM_SECRET, is_secret_marker
from .credentials import named_secret, reference

_APPLIES = "It is in openclaw_acknowledge, so it applies."
# A variable alone, or after the scheme of an HTTP header.
_ENVIRONMENT_REFERENCE = re.compile(
    r"\$\{?[A-Z_][A-Z0-9_]*\}?|(?i:bearer|basic|bot|token|api-?key) \$\{[A-Z_][A-Z0-9_]*\}"
)
# Keys that we leave unset, and that would open something if they were set.
_GUARDED = re.compile(
    r"(.*\.)?\$include"
    r"|gateway\.(auth|tailscale)\..*"
    r"|plugins\.entries\.clawfleet\..*"
    r"|(agents\.entries\.[^.]+\.)?tools\.(elevated\..*|exec\.host)"
    r"|agents\.(defaults|entries\.[^.]+)\.("
    r"agentDir|subagents\.allowAgents"
    r"|sandbox\.(workspaceRoot|browser\..*|docker\.(binds|user|gpus|seccompProfile|apparmorProfile|dangerously.*)))"
)
# Raw config may extend these lists of ours.
_EXTENDED = (("bindings",), ("plugins", "load", "paths"))


def secret_name(value: Data, place: Place, settings: Data) -> str:
    name = str(value[FROM_SECRET])
    if name not in settings["openclaw_secrets"]:
        fix = suggestion(name, settings["openclaw_secrets"], "Add it to openclaw_secrets.")
        place.at(FROM_SECRET).refuse("names nothing in openclaw_secrets", fix)
    return named_secret(name)


def refuse_literal_secret(place: Place) -> None:
    place.refuse(
        "looks like a secret, and would be written and shown as it is",
        f"Put the value in openclaw_secrets.NAME, and write {{{FROM_SECRET}: NAME}} here.",
    )


@dataclass(frozen=True)
class RawReader:
    settings: Data
    # Where the inventory makes bots, the keys that would let others reach them.
    opens_a_bot: re.Pattern[str] | None = None

    def acknowledged(self, path: KeyPath) -> bool:
        return ".".join(path) in self.settings["openclaw_acknowledge"]

    def clean(self, value: Any, place: Place, path: KeyPath) -> Any:
        """With references for secrets, exact IDs, and no empty keys."""
        if is_secret_marker(value):
            return reference(secret_name(value, place, self.settings))
        if isinstance(value, dict):
            cleaned = {key: self.clean(inner, place.at(key), (*path, key)) for key, inner in value.items()}
            return {key: inner for key, inner in cleaned.items() if inner is not None}
        if isinstance(value, list):
            return [self.clean(inner, place.at(index), (*path, str(index))) for index, inner in enumerate(value)]
        if isinstance(value, float) and not math.isfinite(value):
            place.refuse("is not a number that JSON has", "Put it in quotes.")
            return None
        if value and type(value) in (str, int) and is_secret_path(path):
            self._check_secret(str(value), place, path)
        # YAML reads an unquoted `off` as false, and no mode in OpenClaw is a boolean.
        if value is False and path[-1] == "mode":
            return "off"
        return None if isinstance(value, Unreadable) else exact_ids(value)

    def _check_secret(self, value: str, place: Place, path: KeyPath) -> None:
        if path[-4:-1] == ("sandbox", "docker", "env"):
            instead = f"To give it the secret, put that in openclaw_secrets.NAME and write {{{FROM_SECRET}: NAME}}. "
            self.refuse_unless_acknowledged(place, path, "looks like a secret, which the agent could read", instead)
        elif _ENVIRONMENT_REFERENCE.fullmatch(value):
            return
        elif self.acknowledged(path):
            place.warn("looks like a secret, and is written and shown as it is", _APPLIES)
        else:
            refuse_literal_secret(place)

    def refuse_unless_acknowledged(self, place: Place, path: KeyPath, what: str, instead: str = "") -> None:
        if self.acknowledged(path):
            place.warn(what, _APPLIES)
        else:
            place.refuse(what, instead + self.how_to_insist(path))

    @staticmethod
    def how_to_insist(path: KeyPath) -> str:
        return f"Remove it or, if you mean it, add {'.'.join(path)} to openclaw_acknowledge."

    def read(self, raw: Data, derived: Data, place: Place, path: KeyPath = ()) -> Data:
        """Both `raw` and `derived` stand at `path` in the whole config."""
        cleaned: Data = self.clean(raw, place, path)
        for keys in _overrides(cleaned, derived, path, opens=self.opens_a_bot):
            spot = place.at(*keys[len(path) :])
            if keys[0] == "agents" and keys[-1] in ("agents", "defaults", "sandbox", "docker", "browser"):
                spot.refuse("must be a mapping", "Write it as `name: value` lines, or remove it.")
            elif self.acknowledged(keys):
                spot.warn("overrides a guard", _APPLIES)
            else:
                spot.refuse(
                    "would override what is derived from the inventory, or open a guard", self.how_to_insist(keys)
                )
        return cleaned


def _overrides(raw: Any, derived: Any, path: KeyPath, *, opens: re.Pattern[str] | None) -> Iterator[KeyPath]:
    # Here false and {} open things too: a guild's entry with nothing in it admits all its members.
    opens_a_bot = opens and derived is None and opens.fullmatch(".".join(path))
    if isinstance(raw, dict) and (derived is None or isinstance(derived, dict)) and (raw or not opens_a_bot):
        for key, inner in raw.items():
            yield from _overrides(inner, (derived or {}).get(key), (*path, key), opens=opens)
    elif (
        raw != derived
        and not (path in _EXTENDED and isinstance(raw, list))
        and (derived is not None or opens_a_bot or (raw is not False and _GUARDED.fullmatch(".".join(path))))
    ):
        yield path


def layered(*layers: Data) -> Data:
    """Later layers win, but for the lists that they extend."""
    config: Data = reduce(merge_patch, layers)
    for *parents, key in _EXTENDED:
        lists = [found for layer in layers if isinstance(found := dig(layer, *parents).get(key), list)]
        if len(lists) > 1:
            joined: Any = [item for found in lists for item in found]
            config = merge_patch(config, reduce(lambda inner, name: {name: inner}, reversed([*parents, key]), joined))
    return config
