"""Run and remove agents' credential proxies. The items are those of the sandbox_egress module."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .._core.credential_rules import HEADER, PLACEHOLDER, USER, parse_rule, parse_server
from .._core.errors import HostError
from .._core.names import VARIABLE, require
from .._sandbox import credential_config as texts
from .._sandbox import credential_names as names
from .._sandbox.egress_proxy import credential_route
from .._sandbox.node_proxy import NODE_PRELOAD_TEXT
from .._system import systemd
from .._system.accounts import find_group
from .._system.files import ensure_access, ensure_file, ensure_folder, ensure_private_file, file_holds, remove
from .._system.host import ROOT, Host, last_lines, wait_until
from . import credential_units as units

Item = Mapping[str, Any]


def _credential(agent: str, given: Item) -> texts.Credential:
    where = f"{agent}'s credential {require(VARIABLE, given['name'], f'The name of each credential of {agent}')}"
    if not given["hosts"] or not given["allow"]:
        raise HostError(f"{where} needs both hosts and allow. For every request, allow /*.")
    return texts.Credential(
        name=given["name"],
        placeholder=require(PLACEHOLDER, given["placeholder"], f"placeholder of {where}"),
        servers=tuple(map(parse_server, given["hosts"])),
        rules=tuple(map(parse_rule, given["allow"])),
        header=given["header"] and require(HEADER, given["header"], f"header of {where}"),
        username=require(USER, given["username"], f"username of {where}"),
    )


def credentials_of(item: Item) -> list[texts.Credential]:
    found = [_credential(item["name"], given) for given in item["credentials"]]
    if min(len({one.name for one in found}), len({one.placeholder.lower() for one in found})) < len(found):
        raise HostError(f"Two credentials of {item['name']} have the same name or placeholder. Change one.")
    return found


def values_of(item: Item, secrets: Mapping[str, Any]) -> dict[str, str]:
    values = {one["name"]: str(secrets.get(one["secret"]) or "").strip() for one in item["credentials"]}
    for name, value in values.items():
        if not re.fullmatch(rf"[ -~]{{1,{texts.MAX_SECRET}}}", value):
            raise HostError(
                f"The secret of {item['name']}'s credential {name} is missing, or cannot stand in a header. "
                f"Give one line of at most {texts.MAX_SECRET} ASCII characters."
            )
    return values


def route(item: Item) -> str:
    servers = [(server.name, server.port) for server in texts.servers_of(credentials_of(item))]
    return credential_route(item["name"], item["address"], item["subnet"], servers)


def _write_files(host: Host, fleet: str, item: Item, values: dict[str, str]) -> tuple[bool, list[str]]:
    """Whether any that the proxy reads has changed, and their paths."""
    agent, credentials = item["name"], credentials_of(item)
    folder, trust = f"{names.FOLDER}/{agent}", f"{names.TRUST_DIR}/{agent}"
    for path, mode in {names.FOLDER: 0o700, folder: 0o700, names.TRUST_DIR: 0o755, trust: 0o755}.items():
        ensure_folder(host, path, mode)
    ensure_file(host, f"{trust}/{names.GIT_CONFIG}", texts.git_config(fleet, credentials))
    ensure_file(host, f"{trust}/{names.NODE_PRELOAD}", NODE_PRELOAD_TEXT)
    hosts = [server.name for server in texts.servers_of(credentials)]
    config = texts.config(fleet, credentials, egress=item["allow"] or [], caller=names.address_of(agent))
    files = {
        f"{folder}/{units.SCRIPT}": units.certify_script(fleet, folder, trust, hosts),
        f"{folder}/{texts.GREETER}": texts.GREETER_TEXT,
        f"{folder}/{texts.CONFIG}": config,
    }
    secrets = f"{folder}/{texts.SECRETS}"
    edited = [path for path, text in files.items() if not file_holds(path, text)]
    # If the run is cut off here, a start must not pair the old secrets with the new hosts.
    if edited and not file_holds(secrets, texts.secrets_map(values)) and not host.check_mode:
        Path(secrets).unlink(missing_ok=True)
    for path, text in files.items():
        ensure_file(host, path, text, 0o600)
    replaced = ensure_private_file(host, f"secrets of {agent}'s credentials", secrets, texts.secrets_map(values))
    return bool(edited) or replaced, [*files, secrets]


def _certificates(agent: str) -> dict[str, int]:
    """With their modes."""
    private = {f"{names.FOLDER}/{agent}/{name}": 0o600 for name in (units.SIGNER, texts.LEAF)}
    return private | {f"{names.TRUST_DIR}/{agent}/{name}": 0o644 for name in (names.AUTHORITY, names.BUNDLE)}


def _changed_since(listener: Path, paths: Sequence[str]) -> bool:
    """After a renewal, the time at which systemd says that the service started is from before its certificates."""
    try:
        return any(listener.stat().st_mtime < os.stat(path).st_mtime < time.time() for path in paths)
    except FileNotFoundError:
        return True


def _ensure_proxy(host: Host, fleet: str, item: Item, values: dict[str, str]) -> None:
    agent = item["name"]
    edited, paths = _write_files(host, fleet, item, values)
    unit_texts = {
        names.socket_name(agent): units.socket_unit(fleet, agent),
        names.service_name(agent): units.service_unit(fleet, agent),
        names.certifier_name(agent): units.certifier_unit(fleet, agent),
    }
    files = {systemd.unit_path(name): text for name, text in unit_texts.items()}
    rewritten = systemd.write_units(host, files)
    certificates = _certificates(agent)
    for path in filter(os.path.exists, certificates):
        ensure_access(host, path, certificates[path], ROOT)
    socket, service, certifier = systemd.show_units(host, list(unit_texts))
    for unit in (socket, service, certifier):
        systemd.warn_of_overrides(host, unit)
    moved = systemd.unit_path(socket.name) in rewritten or socket.predates(systemd.unit_path(socket.name))
    # HAProxy makes this once it has accepted its config, which it cannot judge without the socket's descriptor.
    listener, reason = Path(f"/run/{units.RUNTIME_PREFIX}{agent}/tls"), None
    if edited or rewritten or moved or service.predates(*paths, *files):
        reason = "its rules or secrets changed"
    elif _changed_since(listener, [*certificates, texts.HOST_AUTHORITIES]):
        reason = "its certificates changed"
    # A socket does not start while its service runs.
    if moved or not socket.active:
        systemd.stop(host, service)
        reason = reason or "its socket stopped"
    systemd.ensure_running(host, socket, "its address changed" if moved else None)
    systemd.ensure_running(host, service, reason)
    if not host.check_mode and not wait_until(listener.exists, 15, 0.1):
        log = last_lines(systemd.journal(host, service.name))
        raise HostError(f"{service.name} does not listen. Its log ends:\n{log}")


def ensure_proxies(host: Host, fleet: str, items: Sequence[Item], secrets: Mapping[str, Any]) -> None:
    values, owners = [values_of(item, secrets) for item in items], dict[str, str]()
    for agent in (item["name"] for item in items):
        if (owner := owners.setdefault(names.address_of(agent), agent)) != agent:
            raise HostError(f"The credential proxies of {owner} and {agent} would get one address. Rename an agent.")
    if not (host.has_program("haproxy") and host.has_program("openssl") and os.path.exists(texts.HOST_AUTHORITIES)):
        host.lacks("haproxy, openssl or ca-certificates", "Install all three, or use the sandbox_egress role.")
    if not find_group(names.GROUP):
        host.lacks(f"The group {names.GROUP}", "Run sandbox_fence with credentials: true first.")
    for item, own in zip(items, values, strict=True):
        _ensure_proxy(host, fleet, item, own)


def remove_proxies(host: Host, agents: Sequence[str]) -> None:
    for agent in agents:
        # The socket first, or a connection would start the service again.
        systemd.remove_units(host, [names.socket_name(agent), names.service_name(agent), names.certifier_name(agent)])
        remove(host, f"{names.FOLDER}/{agent}")
        remove(host, f"{names.TRUST_DIR}/{agent}")
