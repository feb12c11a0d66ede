"""What a live host knows and its config does not say: the user, the release, the environment and the units."""

from __future__ import annotations

import base64
import errno
import io
import re
from dataclasses import dataclass, field
from functools import cached_property

from ...module_utils._core.config_diff import KeyPath
from ...module_utils._core.names import VARIABLE as VARIABLE_NAME
from ...module_utils._core.releases import OLDEST
from ...module_utils._gateway.unit import config_path
from .._inventory.model import Data
from .draft import Draft, ImportRefusedError, Kind
from .release import can_take_over
from .secrets import carry_variables, fill_in_secrets

# These describe the old service and its install, not the gateway.
_OF_THE_SERVICE = re.compile(
    r"HOME|PATH|TMPDIR|USER|LOGNAME|SHELL|XDG_RUNTIME_DIR|DBUS_.*|NODE_(OPTIONS|COMPILE_CACHE)"
    r"|OPENCLAW_(SERVICE_.*|SYSTEMD_UNIT|WINDOWS_.*|LAUNCHD_.*|CONFIG_.*|STATE_DIR|HOME|PROFILE|WRAPPER|SUPERVISOR_MODE)"
)
_PORT, _TOKEN = ("gateway", "port"), ("gateway", "auth", "token")


@dataclass(frozen=True)
class LiveHost:
    # From the module openclaw_config_info.
    found: Data = field(repr=False)

    def read(self, path: str, limit: int) -> bytes:
        if path not in self.found["files"]:
            raise OSError(errno.ENOENT, "the host has no such file in the config's folder")
        return base64.b64decode(self.found["files"][path])[:limit]

    def _dotenv(self, path: str) -> dict[str, str]:
        from dotenv.parser import parse_stream  # noqa: PLC0415 - an import from a file does without

        try:
            text = base64.b64decode(self.found["files"][path]).decode("utf-8-sig")
        except UnicodeDecodeError:
            raise ImportRefusedError(f"{path} is not UTF-8. Save it as that.") from None
        bindings = list(parse_stream(io.StringIO(text, newline=None)))
        for binding in bindings:
            if binding.error or (binding.key and not VARIABLE_NAME.matches(binding.key)):
                piece = binding.original.string
                line = binding.original.line + piece[: len(piece) - len(piece.lstrip())].count("\n")
                raise ImportRefusedError(f"{path}, line {line}: this is not NAME=value. Correct it.")
        return {binding.key: binding.value for binding in bindings if binding.key and binding.value}

    @cached_property
    def environment(self) -> dict[str, str]:
        """In rising order of precedence."""
        layers = [
            *map(self._dotenv, self.found["dotenv_files"]),
            self.found["environment"],
            *map(self._dotenv, self.found["environment_files"]),
        ]
        return {str(name): str(value) for layer in layers for name, value in layer.items() if value}


def _set(draft: Draft, path: KeyPath, value: object) -> None:
    if value and value != draft.get(*path):
        draft.put(path, value)
        draft.note(Kind.TRANSLATED, path, "is taken from the gateway's unit or environment")


def take_environment(draft: Draft, host: LiveHost) -> list[str]:
    """Returns the secrets among its values."""
    given, options = dict(host.environment), host.found["options"]
    draft.old_variables |= given.keys()
    port, token = given.pop("OPENCLAW_GATEWAY_PORT", ""), given.get("OPENCLAW_GATEWAY_TOKEN")
    if (port := options.get("port") or port).isdecimal():
        _set(draft, _PORT, int(port))
    _set(draft, ("gateway", "bind"), options.get("bind"))
    _set(draft, _TOKEN, options.get("token") or draft.get(*_TOKEN) or token)
    used = fill_in_secrets(draft, given) | {"OPENCLAW_GATEWAY_TOKEN"}
    if dropped := sorted(filter(_OF_THE_SERVICE.fullmatch, given)):
        draft.note(Kind.NOT_CARRIED, (), f"Our unit has no use for the old one's {', '.join(dropped)}")
    for path in host.found["dotenv_files"]:
        text = f"After site.yml, delete {path}. The inventory has its values, and agents with no sandbox can see them"
        draft.note(Kind.TO_DO, (), text)
    return carry_variables(draft, {name: given[name] for name in given if name not in (*used, *dropped)})


def describe_host(draft: Draft, host: LiveHost) -> None:
    found, usual = host.found, config_path(draft.old_home)
    draft.paired = found.get("paired")
    if (found["config"], f"{found['state']}/openclaw.json") != (usual, usual):
        text = f"Before site.yml, stop and disable the gateway, and move {found['state']} to {draft.home}/.openclaw"
        draft.note(Kind.TO_DO, (), f"{text}, and its workspaces to where openclaw.yml has them")
    elif not found["unit"]:
        draft.note(Kind.TO_DO, (), "No systemd unit runs this gateway. Before site.yml, stop it and whatever starts it")
    elif found["user"] != "root":
        draft.note(Kind.TRANSLATED, (), f"site.yml puts its own unit in the place of {found['unit']}")
    if found["unit"] and not can_take_over(found["version"]):
        text = f"It runs OpenClaw {found['version'] or 'of an unknown release'}, and site.yml takes over only"
        draft.note(Kind.TO_DO, (), f"{text} {OLDEST} or later. Update it, and import again")
    if found["bridges"]:
        draft.note(Kind.TIGHTENED, (), f"site.yml removes {' and '.join(found['bridges'])}, open to any container")
    for server in found["servers"]:
        text = f"Sandboxes reached {server} over a bridge. Add that host to shared_vps, and set vps for each agent that"
        draft.note(Kind.TO_DO, (), f"{text} needs it. It then runs `ssh vps`, with an account and a key of its own")
