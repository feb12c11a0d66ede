"""Give each agent a key and an ssh config for its VPS."""

from __future__ import annotations

import os

from .._core.names import (
    AGENT_ID,
    HOST_ADDRESS,
    LABEL,
    SSH_DIR,
    SSH_MOUNT,
    USER_NAME,
    bare_public_key,
    header,
    require,
    require_port,
)
from .._system.files import ensure_file, ensure_folder, read_record, remove, write_record
from .._system.host import Account, Host
from .._system.module import EXCLUSIVE, Params, one_or_many, split_items
from .._system.ssh_keys import KEY, NEXT_KEY, ensure_private_key, with_identities

RECORD = "known-vps"
ITEM: Params = {
    "name": {"type": "str"},
    "vps": {"type": "str"},
    "account": {"type": "str"},
    "bridge_address": {"type": "str"},
    "bridge_port": {"type": "int", "default": 22022},
    "address": {"type": "str"},
    "port": {"type": "int"},
    "host_key": {"type": "str", "no_log": False},
}
ARGUMENT_SPEC: Params = {**one_or_many("agents", ITEM), "user": {"type": "str", "default": "openclaw"}, **EXCLUSIVE}


def ssh_config(item: Params) -> str:
    return f"""{header()}Host vps
    HostName {require(HOST_ADDRESS, item["bridge_address"] or "bridge.invalid", "bridge_address")}
    Port {require_port(item["bridge_port"], "bridge_port")}
    User {require(USER_NAME, item["account"], "account")}
    IdentityFile {SSH_MOUNT}/{KEY}
    IdentitiesOnly yes
    HostKeyAlias vps
    UserKnownHostsFile {SSH_MOUNT}/known_hosts
    StrictHostKeyChecking yes
    UpdateHostKeys no
    BatchMode yes
    ConnectTimeout 15
    ServerAliveInterval 30
"""


def endpoint(item: Params) -> Params:
    return {
        "address": require(HOST_ADDRESS, item["address"], "address"),
        "port": require_port(item["port"], "port"),
        "host_key": bare_public_key(item["host_key"], "host_key"),
    }


def equip(host: Host, agent: str, config: str, vps: Params, user: Account) -> Params:
    folder = f"{SSH_DIR}/{agent}"
    ensure_folder(host, folder)
    # Revoking removes the key, and the one that was to follow it is no less exposed.
    if not os.path.exists(f"{folder}/{KEY}"):
        remove(host, f"{folder}/{NEXT_KEY}", keep_parent=True)
    public_key = ensure_private_key(host, f"{folder}/{KEY}", user)
    ensure_file(host, f"{folder}/config", with_identities(config, folder))
    ensure_file(host, f"{folder}/known_hosts", f"vps {vps['host_key']}\n" if vps else "")
    return {"public_key": public_key, "address": vps.get("address"), "port": vps.get("port")}


def apply(host: Host, params: Params) -> Params:
    items, absent = split_items(params, "agents")
    configs = {require(AGENT_ID, item["name"], "name"): ssh_config(item) for item in items}
    known = read_record(RECORD).get("endpoints", {})
    for item in items:
        require(LABEL, item["vps"], "vps")
        if item["address"] and item["host_key"]:
            known[item["vps"]] = endpoint(item)
    existing = set(os.listdir(SSH_DIR)) if os.path.isdir(SSH_DIR) else set()
    unlisted = sorted(existing - {*configs, *absent})

    agents = {}
    if items and not host.has_program("ssh-keygen"):
        host.lacks("ssh-keygen", "Install openssh-client.")
    elif items:
        user = host.account(params["user"])
        for item in items:
            agents[item["name"]] = equip(host, item["name"], configs[item["name"]], known.get(item["vps"], {}), user)
    for agent in sorted(existing.intersection(absent)) + (unlisted if params["exclusive"] else []):
        remove(host, f"{SSH_DIR}/{agent}")
    unlisted_vps = sorted(known.keys() - {item["vps"] for item in items})
    if params["exclusive"]:
        known = {name: found for name, found in known.items() if name not in unlisted_vps}
    write_record(host, RECORD, {"endpoints": known} if known else {})
    return {"agents": agents, "unlisted": unlisted, "unlisted_vps": unlisted_vps}
