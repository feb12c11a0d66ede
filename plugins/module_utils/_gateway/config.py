"""The gateway's config, secrets and environment, which change together and go back together."""

from __future__ import annotations

import hashlib
import os
import re
import secrets
from collections.abc import Container, Iterable, Mapping
from dataclasses import replace
from typing import Any

from .._broker.names import DESCRIPTION
from .._core.agent_entries import exact_ids, merge_patch
from .._core.config_diff import changed_paths, describe
from .._core.config_keys import dig
from .._core.errors import HostError
from .._core.names import PLUGIN_DIR, PLUGIN_ID
from .._system.files import (
    ensure_access,
    ensure_file,
    file_holds,
    json_object,
    json_text,
    read_record,
    read_text,
    remove,
    write_file,
    write_record,
)
from .._system.host import Account, Host
from .cli import COMMAND, OpenClaw, refusal
from .docker_access import is_brokered
from .git_guard import GIT_GUARD, git_guard, sandboxed_folders
from .inline_secrets import spellings, with_secrets, without_secrets
from .link_keys import LOCAL_SALT, local_secret, pair_tokens, with_tokens
from .unit import ENVIRONMENT_PATH, GATEWAY_TOKEN, config_path, environment_file, secrets_path, variables_in
from .versions import CONFIG_RECORD

# OpenClaw says this of a plugin that the gateway has not yet started with.
_AWAITS_A_START = re.compile(r'Plugin "([^"]+)" (channel )?settings cannot be checked until')
_AWAITS_A_PLUGIN = re.compile(r"unknown channel id|plugin not (found|installed)|web_search provider")


def is_managed(path: str) -> bool:
    return bool(read_record(CONFIG_RECORD).get("config") == path)


def refuse_foreign_config(path: str) -> None:
    if os.path.lexists(path) and not is_managed(path):
        raise HostError(
            f"We did not write {path}, so it was left alone. To back it up and replace it with the inventory's, "
            "set openclaw_adopt to true. To edit only its agents, use the openclaw_agents role."
        )


def configured_agents(path: str) -> list[str]:
    return list(json_object(read_text(path)).get("agents", {}).get("entries", {}))


def stored_secrets(user: Account) -> dict[str, Any]:
    return json_object(read_text(secrets_path(user.home)))


def remove_secrets(host: Host, user: Account) -> None:
    """The config stays, so those that stand in it are taken out, and out of OpenClaw's copy of it."""
    path, stored = config_path(user.home), stored_secrets(user)
    for copy in (path, f"{path}.last-good") if is_managed(path) else ():
        live = json_object(read_text(copy))
        if (emptied := without_secrets(live, stored)) != live and host.change(copy, "with secrets", "with references"):
            write_file(copy, json_text(emptied), 0o600, user)
    remove(host, secrets_path(user.home))


def _without_own_plugin(config: dict[str, Any]) -> dict[str, Any]:
    paths = [path for path in config.get("plugins", {}).get("load", {}).get("paths", []) if path != PLUGIN_DIR]
    return dict(merge_patch(config, {"plugins": {"load": {"paths": paths}, "entries": {PLUGIN_ID: None}}}))


def _resolved(name: str, value: Any, known: Mapping[str, Any]) -> str:
    if not isinstance(value, dict):
        return str(value)
    if value.get("secret") not in known:
        raise HostError(f"environment.{name} must be text, or {{secret: NAME}} with a name from secrets.")
    return str(known[value["secret"]])


class GatewayFiles:
    def __init__(self, host: Host, user: Account, params: Mapping[str, Any]) -> None:
        """`params` are those of the openclaw_gateway module."""
        self.host, self.user = host, user
        self.path, self.secrets_path = config_path(user.home), secrets_path(user.home)
        # Root writes the environment, because the `openclaw` command runs it.
        self.access = {
            self.secrets_path: (0o600, user),
            ENVIRONMENT_PATH: (0o640, Account("root", 0, user.gid, "/root")),
            self.path: (0o600, user),
        }
        self.old = {path: read_text(path) for path in self.access}
        self.old_config = json_object(self.old[self.path])
        old_secrets = json_object(self.old[self.secrets_path])
        kept = {name: old_secrets[name] for name in (GATEWAY_TOKEN, LOCAL_SALT) if old_secrets.get(name)}
        all_secrets = {GATEWAY_TOKEN: secrets.token_hex(32), **kept, **params["secrets"]}
        for name in params.get("withheld") or ():
            all_secrets.pop(name, None)
        tokens = pair_tokens(host, params["pair_tokens"], local_secret(all_secrets))
        self.config = config = with_secrets(with_tokens(exact_ids(params["config"]), tokens), all_secrets)
        host.secrets.update(*tokens.values())
        host.secrets.update(spellings(old_secrets), spellings(all_secrets))
        self.environment = {name: _resolved(name, value, all_secrets) for name, value in params["environment"].items()}
        self.new = {
            self.secrets_path: json_text({name: str(value) for name, value in all_secrets.items()}),
            ENVIRONMENT_PATH: environment_file(self.environment),
            self.path: json_text(config),
        }
        differing = {path for path, text in self.new.items() if not file_holds(path, text)}
        self.config_differs = self.path in differing
        self.startup_files_differ = bool(differing - {self.path})
        self.changed_keys = changed_paths(self.old_config, config) if self.config_differs else []
        self.accepted: str | None = None
        self.written = False
        self.brokered = is_brokered(params.get("docker"))
        # Apart from the others, since the gateway does not read it.
        self.old_description, self.description = read_text(DESCRIPTION), self._description()

    def _description(self) -> str | None:
        if not self.brokered:
            return None
        from .broker_description import describe as describe_sandboxes  # noqa: PLC0415

        return json_text(describe_sandboxes(self.config, self.user))

    def fingerprint(self) -> str:
        """Of the files and the program that judges them. With the gateway's token in it, it betrays no secret."""
        return hashlib.sha256(json_text([self.new, read_text(COMMAND)]).encode()).hexdigest()

    def _is_harmless(self, warning: str, pinned: Container[str]) -> bool:
        """A workspace could supply a plugin that the config enables by name and that is not installed."""
        if not (found := _AWAITS_A_START.search(warning)):
            return False
        plugins = dig(self.config, "plugins")
        is_named = found[1] in (*dig(plugins, "entries"), *plugins.get("allow", ()))
        return found[1] == PLUGIN_ID or found[1] in pinned or not is_named

    def validate(
        self,
        *,
        plugins_missing: bool,
        judge: OpenClaw | None = None,
        pinned: Container[str] = (),
        outdated: Iterable[str] = (),
    ) -> None:
        """`pinned` are the ids of our installed plugins, and `outdated` those that are about to be replaced."""
        # Under --check the folder, or the user's right to it, may be something that an earlier task would mend.
        folder = os.path.dirname(self.path)
        if self.host.check_mode and not (os.path.isdir(folder) and os.stat(folder).st_uid == self.user.uid):
            return
        if self.config_differs:
            text = json_text(_without_own_plugin(self.config)) if plugins_missing else self.new[self.path]
            environment = {**self.environment, "CLAWFLEET_ENVIRONMENT_GIVEN": "1"}
            verdict = replace(judge or OpenClaw(self.host, self.user), environment=environment).judge(self.path, text)
            # Warnings count: when a plugin is missing, OpenClaw reports errors in its settings as mere warnings.
            warnings = [warning for warning in verdict.warnings if not self._is_harmless(warning, pinned)]
            theirs = tuple(f"{key}.{one}" for one in outdated for key in ("plugins.entries", "channels"))
            certain = [one for one in verdict.errors if not (_AWAITS_A_PLUGIN.search(one) or one.startswith(theirs))]
            if problems := certain if plugins_missing else verdict.errors + warnings:
                raise refusal(self.path, problems)
            self.accepted = None if plugins_missing else self.fingerprint()

    def _guard_git(self, config: dict[str, Any]) -> None:
        if folders := sandboxed_folders(config, self.user.home):
            # The folder above is root's or the gateway's, and may be a link.
            resolved = (f"{os.path.realpath(os.path.dirname(one))}/{os.path.basename(one)}" for one in folders)
            ensure_file(self.host, GIT_GUARD, git_guard([*folders, *resolved]), 0o755)
        else:
            remove(self.host, GIT_GUARD)

    def write(self) -> None:
        self.written = True
        self._guard_git(self.config)
        if self.description:
            ensure_file(self.host, DESCRIPTION, self.description, 0o600)
        write_record(self.host, CONFIG_RECORD, {"config": self.path})
        for path, text in self.new.items():
            if file_holds(path, text):
                ensure_access(self.host, path, *self.access[path])
                continue
            before, after = describe(*self._contents(path), self.host.secrets)
            if self.host.change(path, before or "(absent, or laid out differently)", after):
                write_file(path, text, *self.access[path])

    def _contents(self, path: str) -> tuple[object, object]:
        """A file's old and new values, under keys that tell a diff which to hide."""
        if path == self.path:
            return self.old_config, self.config
        texts = (self.old[path], self.new[path])
        if path == self.secrets_path:
            old, new = ({name: {"secret": value} for name, value in json_object(text).items()} for text in texts)
            return old, new
        variables = (variables_in(text or "") for text in texts)
        before, after = ({name: self._marked(value) for name, value in found.items()} for found in variables)
        return {"env": before}, {"env": after}

    def _marked(self, value: str) -> object:
        return {"secret": value} if any(secret in value for secret in self.host.secrets if secret) else value

    def summary(self) -> dict[str, Any]:
        """Which agents come and go, and which other keys change. It holds no values."""
        old, new = (set(dig(config, "agents", "entries")) for config in (self.old_config, self.config))
        whole = {("agents", "entries", name) for name in old ^ new}
        keys = dict.fromkeys(path[:4] for path in self.changed_keys if path and path[:3] not in whole)
        return {"added": sorted(new - old), "removed": sorted(old - new), "keys": [list(key) for key in keys]}

    def restore(self) -> bool:
        """False if there is nothing to go back to."""
        if not self.written or self.old[self.path] is None or self.old == self.new:
            return False
        self._guard_git(self.old_config)
        if self.description and self.old_description:
            write_file(DESCRIPTION, self.old_description, 0o600)
        for path, text in self.old.items():
            if text is not None:
                write_file(path, text, *self.access[path])
        return True
