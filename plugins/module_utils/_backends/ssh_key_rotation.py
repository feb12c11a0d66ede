"""Replace agents' SSH keys, each only once its successor has logged in."""

from __future__ import annotations

import os
import tempfile

from .._core.names import AGENT_ID, SSH_DIR, USER_NAME, require
from .._system.files import ensure_file, read_record, read_text
from .._system.host import Account, Host, last_lines
from .._system.module import Params
from .._system.ssh_keys import KEY, NEXT_KEY, ensure_private_key, public_key_of, with_identities
from .._system.tailscale import read_node
from .sandbox_ssh import RECORD

ARGUMENT_SPEC: Params = {
    "step": {"type": "str", "choices": ["offer", "switch"], "required": True},
    "agents": {
        "type": "list",
        "elements": "dict",
        "required": True,
        "options": {key: {"type": "str", "required": True} for key in ("name", "vps", "account")},
    },
    "user": {"type": "str", "default": "openclaw"},
}


def login_fault(host: Host, folder: str, account: str, vps: Params) -> str | None:
    """No session is opened, because the agent decides what its shell there would do."""
    options = {
        "IdentityFile": f"{folder}/{NEXT_KEY}",
        "IdentitiesOnly": "yes",
        "IdentityAgent": "none",
        "HostKeyAlias": "vps",
        "UserKnownHostsFile": f"{folder}/known_hosts",
        "StrictHostKeyChecking": "yes",
        "PreferredAuthentications": "publickey",
        "BatchMode": "yes",
        "UpdateHostKeys": "no",
        "ConnectTimeout": "15",
        "User": account,
        "Port": vps["port"],
        "ControlMaster": "yes",
        "ControlPersist": "1",
    }
    words = [f"-o{name}={value}" for name, value in options.items()]
    with tempfile.TemporaryDirectory(dir="/run") as scratch:
        done = host.run("ssh", "-Fnone", "-fN", f"-S{scratch}/master", *words, vps["address"], check=False)
    return (last_lines(done.stderr.splitlines(), 1) or "ssh failed") if done.returncode else None


def offer(host: Host, folder: str, user: Account) -> Params:
    resumed = public_key_of(host, f"{folder}/{NEXT_KEY}") is not None
    return {"next_public_key": ensure_private_key(host, f"{folder}/{NEXT_KEY}", user), "resumed": resumed}


def switch(host: Host, folder: str, item: Params) -> Params:
    vps = read_record(RECORD).get("endpoints", {}).get(item["vps"])
    if not vps or not public_key_of(host, f"{folder}/{NEXT_KEY}"):
        return {"fault": "there is no next key, or no known VPS"}
    if not host.check_mode and (fault := login_fault(host, folder, item["account"], vps)):
        return {"fault": fault}
    if host.change(f"{folder}/{KEY}", "the old key", "the next key"):
        os.replace(f"{folder}/{NEXT_KEY}", f"{folder}/{KEY}")
    return {"fault": None}


def apply(host: Host, params: Params) -> Params:
    for item in params["agents"]:
        require(AGENT_ID, item["name"], "name")
        require(USER_NAME, item["account"], "account")
    agents = {}
    for item in params["agents"]:
        folder = f"{SSH_DIR}/{item['name']}"
        if (config := read_text(f"{folder}/config")) is None or not public_key_of(host, f"{folder}/{KEY}"):
            continue
        offering = params["step"] == "offer"
        outcome = offer(host, folder, host.account(params["user"])) if offering else switch(host, folder, item)
        ensure_file(host, f"{folder}/config", with_identities(config, folder))
        agents[item["name"]] = {"public_key": public_key_of(host, f"{folder}/{KEY}"), **outcome}
    return {"agents": agents, "address": read_node(host).address if host.has_program("tailscale") else None}
