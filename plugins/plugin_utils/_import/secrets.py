"""Literal secrets leave the config before any step that could copy or quote one."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ...module_utils._core.config_diff import KeyPath, is_secret_path, leaves
from ...module_utils._core.config_keys import dig
from ...module_utils._core.names import VARIABLE as VARIABLE_NAME
from .._inventory.model import Data
from .._inventory.secret_marker import FROM_SECRET, is_secret_marker
from .draft import Draft, Kind, Template
from .secret_signs import SHORT_VARIABLE, VARIABLE, has_secret_shape, is_reference, is_secret_place, is_telling

# Where OpenClaw takes a reference, and so reads $NAME as one too.
_TAKES_REFERENCE = re.compile(
    r"channels\.(discord|feishu|irc|matrix|mattermost|msteams|slack|telegram|zalo)\.(accounts\.[^.]+\.)?"
    r"(token|(bot|app|user|access|verification)Token|(app|signing|webhook)Secret|encryptKey|password|appPassword)"
    r"|gateway\.(auth|remote)\.(token|password)|cron\.webhookToken"
    r"|models\.providers\.[^.]+\.(apiKey|headers\.[^.]+)"
    r"|(skills\.entries|talk\.providers|tts\.providers)\.[^.]+\.apiKey|memory\.search\.remote\.apiKey"
    r"|plugins\.entries\.[^.]+\.config\.web(Search|Fetch)\.apiKey"
)
_FILLER = {"accounts", "channels", "config", "entries", "models", "providers", "vars"}
_SCHEME = re.compile(r"\W*(bearer|basic|bot|token)?\W*", re.IGNORECASE)


def _new_name(draft: Draft, path: KeyPath) -> str:
    words = re.findall(r"[A-Z]?[a-z0-9]+|[A-Z0-9]+", " ".join(key for key in path if key not in _FILLER))
    name = stem = "_".join(words).lower()[-80:].strip("_") or "secret"
    count = 1
    while f"vault_{name}" in draft.vault:
        count += 1
        name = f"{stem}_{count}"
    return name


def _template(draft: Draft, name: str) -> Template:
    return Template(f"{{{{ vault_{name} }}}}", draft.vault[f"vault_{name}"])


def _store(draft: Draft, path: KeyPath, secret: str) -> Data:
    name = _new_name(draft, path)
    draft.vault[f"vault_{name}"] = secret
    draft.variables.setdefault("openclaw_secrets", {})[name] = _template(draft, name)
    draft.note(Kind.TRANSLATED, path, f"is now vault_{name}")
    return {FROM_SECRET: name}


def _through_environment(draft: Draft, path: KeyPath, text: str) -> str:
    """OpenClaw fills in variables only once, so those that the text holds stay outside the secret."""
    pieces = VARIABLE.split(text)
    for index in range(0, len(pieces), 2):
        if (secret := pieces[index].strip()) and not (len(pieces) > 1 and _SCHEME.fullmatch(secret)):
            marker = _store(draft, path, secret)
            variable = f"IMPORTED_{marker[FROM_SECRET].upper()}"
            draft.variables.setdefault("openclaw_environment", {})[variable] = marker
            pieces[index] = pieces[index].replace(secret, f"${{{variable}}}")
    found = "".join(pieces)
    # The planner takes anything but a lone variable for a literal.
    if is_secret_path(path) and not VARIABLE.fullmatch(found):
        draft.acknowledge(path)
    return found


def _is_env_entry(path: KeyPath) -> bool:
    return path[:-1] in (("env",), ("env", "vars")) and VARIABLE_NAME.matches(path[-1])


def _secret_leaves(value: Any, path: KeyPath = (), previous: object = None) -> Iterator[tuple[KeyPath, str]]:
    if isinstance(value, dict) and not is_reference(value):
        for key, inner in value.items():
            yield from _secret_leaves(inner, (*path, key))
    elif isinstance(value, list):
        for index, inner in enumerate(value):
            yield from _secret_leaves(inner, (*path, str(index)), value[index - 1] if index else None)
    elif isinstance(value, str) and value.strip() and not SHORT_VARIABLE.fullmatch(value):
        if is_secret_place(path, previous) or has_secret_shape(value):
            yield path, value
    elif isinstance(value, int) and not isinstance(value, bool) and value and is_secret_path(path):
        yield path, str(value)


def _variable_of(value: object) -> str | None:
    if isinstance(value, dict):
        return str(value["id"]) if is_reference(value) and value["source"] == "env" else None
    found = re.fullmatch(r"\$([A-Z_][A-Z0-9_]*)|\$\{([A-Z_][A-Z0-9_]*)\}", str(value))
    return (found[1] or found[2]) if found else None


def variables_in(config: object) -> set[str]:
    """Those that it refers to, or sets."""
    values, names = dict(leaves(config)), {*dig(config, "env", "vars")}
    for path, value in values.items():
        names |= {found[2:-1] for found in VARIABLE.findall(str(value)) if not found.startswith("$$")}
        if is_secret_path(path) and (short := SHORT_VARIABLE.fullmatch(str(value))):
            names.add(short[1])
        if path[-1:] == ("id",) and values.get((*path[:-1], "source")) == "env":
            names.add(str(value))
    return names


def as_literal(draft: Draft, value: Any) -> Any:
    """For our keys that fill in no variable: text or a secret's marker. None if the value is not known."""
    if not isinstance(value, str) or not VARIABLE.search(value):
        return None if is_reference(value) else value
    return draft.variables.get("openclaw_environment", {}).get(_variable_of(value))


def fill_in_secrets(draft: Draft, environment: Mapping[str, str]) -> set[str]:
    """Where a file reference will do, a secret can leave the environment. Returns the variables left with no use."""
    used = set()

    def filled(value: Any, path: KeyPath) -> Any:
        name = _variable_of(value) or ""
        if name in environment and "$" not in environment[name] and _TAKES_REFERENCE.fullmatch(".".join(path)):
            used.add(name)
            return environment[name]
        return {key: filled(inner, (*path, key)) for key, inner in value.items()} if isinstance(value, dict) else value

    draft.config = filled(draft.config, ())
    rest = " ".join(str(value) for _path, value in leaves(draft.config))
    return used - set(re.findall(r"\w+", rest))


def carry_variables(draft: Draft, environment: Mapping[str, str]) -> list[str]:
    """Returns the values that no other text may hold."""
    carried, telling = draft.variables.setdefault("openclaw_environment", {}), []
    for name, value in environment.items():
        path = ("env", name)
        # The process's environment won over these.
        for shadowed in (path, ("env", "vars", name)):
            if draft.take(*shadowed) is not None:
                draft.note(Kind.NOT_CARRIED, shadowed, "had no effect, because the environment sets it too")
        secret = is_secret_place(path, None) or has_secret_shape(value)
        carried[name] = _store(draft, path, value) if secret else value
        telling += [value.strip()] if secret and is_telling(path, value) else []
    if environment:
        draft.note(Kind.TRANSLATED, ("openclaw_environment",), f"has the gateway's {', '.join(environment)}")
    return telling


def extract_secrets(draft: Draft, known: Iterable[str] = ()) -> None:
    found = dict(_secret_leaves(draft.config))
    telling = {*known, *(secret.strip() for path, secret in found.items() if is_telling(path, secret))}
    for path, value in leaves(draft.config):
        if isinstance(value, str) and any(secret in value for secret in telling):
            found[path] = value

    def cleared(value: Any, path: KeyPath) -> Any:
        if isinstance(value, list):
            return [cleared(inner, (*path, str(index))) for index, inner in enumerate(value)]
        if isinstance(value, dict):
            keys = [key for key in value if not has_secret_shape(key) and not any(text in key for text in telling)]
            if len(keys) < len(value):
                draft.note(Kind.NOT_CARRIED, path, "has a key that holds a secret, and a key cannot refer to the vault")
            return {key: cleared(value[key], (*path, key)) for key in keys}
        if path not in found:
            return value
        return (_through_environment if VARIABLE.search(found[path]) else _store)(draft, path, found[path])

    draft.config = cleared(draft.config, ())
    for path in filter(_is_env_entry, found):
        if is_secret_marker(draft.get(*path)):
            draft.variables.setdefault("openclaw_environment", {})[path[-1]] = draft.take(*path)
            draft.note(Kind.TRANSLATED, path, "is now in openclaw_environment")


def forget_secrets(draft: Draft, value: object) -> None:
    """Those of a value that is left out stay in the vault, but no longer go to the host."""
    environment, secrets = (draft.variables.get(name, {}) for name in ("openclaw_environment", "openclaw_secrets"))
    for path, leaf in leaves(value):
        markers = [environment.pop(name, {}) for name in re.findall(r"\$\{(IMPORTED_\w+)\}", str(leaf))]
        for marker in [*markers, {path[-1]: leaf} if path else {}]:
            if is_secret_marker(marker):
                secrets.pop(str(marker[FROM_SECRET]), None)


def wanted_secret(draft: Draft, path: KeyPath, what: str) -> Template:
    """Our keys hold the secret itself, which the config does not have. plan.yml does without it; site.yml asks."""
    name = _new_name(draft, path)
    draft.vault[f"vault_{name}"] = None
    draft.note(Kind.TO_DO, path, f"define vault_{name} in vault.yml: {what}")
    return _template(draft, name)


def claim_secret(draft: Draft, path: KeyPath) -> Template:
    """Take the secret at `path` for one of our own keys."""
    value = draft.take(*path)
    if is_secret_marker(value) and str(value[FROM_SECRET]) in draft.variables.get("openclaw_secrets", {}):
        template: Template = draft.variables["openclaw_secrets"].pop(value[FROM_SECRET])
        return template
    name = str(value["id"] if is_reference(value) and value["source"] == "env" else value).strip("${}")
    if is_secret_marker(marker := draft.variables.get("openclaw_environment", {}).get(name)):
        draft.note(Kind.TRANSLATED, path, f"is now vault_{marker[FROM_SECRET]}, which the config had in {name}")
        return _template(draft, marker[FROM_SECRET])
    if is_reference(value):
        return wanted_secret(draft, path, f"the value of the {value['source']} reference {value['id']}")
    if isinstance(value, str) and (VARIABLE.search(value) or SHORT_VARIABLE.fullmatch(value)):
        return wanted_secret(draft, path, f"the value of {value}")
    return wanted_secret(draft, path, "the config does not have it")
