"""Secrets at the keys where OpenClaw takes no file reference. There the value itself stands in openclaw.json. Pure."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

from .._core.config_diff import KeyPath
from .._core.config_keys import dig
from .._core.errors import HostError

_PROVIDER = "clawfleet"
_VARIABLE = re.compile(r"\$\{[A-Z_][A-Z0-9_]*\}")
# From OpenClaw's secretref-credential-surface.md. Text is taken at these keys too, so a key that is missing here works.
_TAKES_REFERENCE = re.compile(
    r"""
    channels / (buzz|clickclack|discord|feishu|googlechat|irc|matrix|mattermost|msteams|nextcloud-talk|nostr|qqbot
               |slack|sms|telegram|zalo) / (accounts/[^/]+/)? (
        (pluralkit/)?token | (access|app|bot|user|verification|(relay/)?auth)Token | (nickserv/)?password
        | (api|app)Password | (app|bot|client|signing|webhook)Secret | (encrypt|private)Key | authTag | serviceAccount)
    | (.+/)? (tts|talk|realtime|streaming) / (personas/[^/]+/)? providers/[^/]+/apiKey
    | (agents/entries/[^/]+/)? memory/search/remote/apiKey
    | agents / (defaults|entries/[^/]+) / sandbox/ssh / (identity|certificate|knownHosts)Data
    | cron/webhookToken | gateway/(auth|remote)/(token|password) | skills/entries/[^/]+/apiKey
    | models/providers/[^/]+ / (
        apiKey | (request/)?headers/[^/]+ | request/auth/(token|value)
        | request/(proxy/)?tls/(ca|cert|key|passphrase))
    | plugins/entries / (
        [^/]+/config/web(Search|Fetch)/apiKey | acpx/config/mcpServers/[^/]+/env/[^/]+
        | codex/config/appServer/(authToken|headers/[^/]+) | (comfy/config|google/config/webSearch)/headers/[^/]+
        | imap/config/accounts/[^/]+/password | team-reports/config/(discord|github)/token | typesafe/config/apiKey
        | voice-call/config/twilio/authToken | webhooks/config/routes/[^/]+/secret)
    """,
    re.VERBOSE,
)


def as_text(text: str) -> str:
    """OpenClaw fills in ${NAME} wherever it stands, unless it has a second $."""
    return _VARIABLE.sub(r"$\g<0>", text)


def spellings(secrets: Mapping[str, Any]) -> set[str]:
    """Each secret as it is, and as openclaw.json has it."""
    return {spelt for value in secrets.values() if value for spelt in (str(value), as_text(str(value)))}


def _takes_reference(path: KeyPath) -> bool:
    return _TAKES_REFERENCE.fullmatch("/".join(key.replace("/", "-") for key in path)) is not None


def _is_ours(value: object) -> bool:
    return isinstance(value, dict) and (value.get("source"), value.get("provider")) == ("file", _PROVIDER)


def _mapped(value: Any, change: Callable[[KeyPath, Any], Any], path: KeyPath = ()) -> Any:
    if isinstance(value, list):
        return [_mapped(inner, change, (*path, str(index))) for index, inner in enumerate(value)]
    if isinstance(value, dict) and not _is_ours(value):
        return {key: _mapped(inner, change, (*path, str(key))) for key, inner in value.items()}
    return change(path, value)


def with_secrets(config: dict[str, Any], secrets: Mapping[str, Any]) -> dict[str, Any]:
    def filled(path: KeyPath, value: Any) -> Any:
        if not _is_ours(value) or _takes_reference(path):
            return value
        if (name := str(value.get("id")).removeprefix("/")) not in secrets:
            raise HostError(f"{'.'.join(path)} refers to the secret {name}, which was not given. Add it to secrets.")
        return as_text(str(secrets[name]))

    return dict(_mapped(config, filled))


def sandbox_secrets(config: dict[str, Any], secrets: Mapping[str, Any], agent: str) -> dict[str, str]:
    """By variable, those that a config which has them in it gives to an agent's sandbox."""
    values = {as_text(str(value)): str(value) for value in secrets.values() if value}
    levels = (dig(config, "agents", "defaults"), dig(config, "agents", "entries", agent))
    variables = {name: value for level in levels for name, value in dig(level, "sandbox", "docker", "env").items()}
    return {name: values[value] for name, value in variables.items() if isinstance(value, str) and value in values}


def without_secrets(config: dict[str, Any], secrets: Mapping[str, Any]) -> dict[str, Any]:
    """With a reference wherever one of the secrets stands."""
    names = {as_text(str(value)): name for name, value in secrets.items() if value}

    def emptied(_path: KeyPath, value: Any) -> Any:
        is_secret = isinstance(value, str) and value in names
        return {"source": "file", "provider": _PROVIDER, "id": f"/{names[value]}"} if is_secret else value

    return dict(_mapped(config, emptied))
