"""Give each agent an unprivileged account on the VPS."""

from __future__ import annotations

import os
import pwd

from .._core.errors import HostError
from .._core.names import HOST_ADDRESS, USER_NAME, bare_public_key, require
from .._system import accounts
from .._system.files import ensure_access, ensure_file, ensure_folder, holds_files, read_text, remove
from .._system.host import ROOT, Account, Host, find_account
from .._system.hostile import mend_owners
from .._system.module import EXCLUSIVE, FLEET, Params, one_or_many, split_items
from .._system.network import TAILNET_RANGE
from .._vps.agent_sshd import GROUP, HOMES, KEYS_FOLDER, authorized_keys

ITEM: Params = {
    "name": {"type": "str"},
    "public_key": {"type": "str", "no_log": False},
    "next_public_key": {"type": "str", "no_log": False},
    "source": {"type": "str"},
    "renamed_from": {"type": "str"},
}
ARGUMENT_SPEC: Params = {**one_or_many("accounts", ITEM), **FLEET, **EXCLUSIVE}
# What would run an account's commands with no connection open.
UNATTENDED = ("/var/spool/cron/crontabs", "/var/lib/systemd/linger")


def mark(fleet: str) -> str:
    return f"Agent of clawfleet.sandbox fleet {fleet}"


def key_line(fleet: str, item: Params) -> str | None:
    if not item["public_key"]:
        return None
    source = require(HOST_ADDRESS, item["source"], "source") if item["source"] else TAILNET_RANGE
    given = [option for option in ("public_key", "next_public_key") if item.get(option)]
    keys = [bare_public_key(item[option], f"{option} of {item['name']}") for option in given]
    return authorized_keys(fleet, keys, source)


def ensure_account(host: Host, fleet: str, name: str) -> Account:
    home, account = f"{HOMES}/{name}", find_account(name)
    if account:
        accounts.ensure_only_group(host, account, GROUP)
        accounts.ensure_key_only_login(host, account)
    else:
        account = accounts.create(host, name, home, mark(fleet), f"--groups={GROUP}")
        mend_owners(host, home, account)
    ensure_folder(host, home, 0o700, account)
    for folder in UNATTENDED:
        remove(host, f"{folder}/{name}")
    return account


def ensure_key(host: Host, account: Account, line: str) -> None:
    path = f"{KEYS_FOLDER}/{account.name}"
    withdrawn = set((read_text(path) or "").splitlines()) - set(line.splitlines())
    if ensure_file(host, path, line) and withdrawn:
        accounts.end_processes(host, account)


def rename(host: Host, account: Account, name: str) -> None:
    """The uid stays, and with it the account's files in the shared folder. The login is renamed last."""
    moves = {f"{folder}/{account.name}": f"{folder}/{name}" for folder in (HOMES, KEYS_FOLDER)}
    if find_account(name) or any(os.path.lexists(old) and os.path.lexists(new) for old, new in moves.items()):
        raise HostError(
            f"{account.name} cannot be renamed, because {name} or its home in {HOMES} exists too. "
            "Remove the one that you do not want, or remove renamed_from."
        )
    if host.change(f"user {account.name}", "present", f"renamed to {name}"):
        for old in filter(os.path.lexists, moves):
            os.rename(old, moves[old])
        accounts.end_processes(host, account)
        if accounts.find_group(account.name):
            host.run("groupmod", f"--new-name={name}", account.name)
        host.run("usermod", f"--login={name}", f"--home={HOMES}/{name}", account.name)


def delete(host: Host, account: Account) -> None:
    for folder in (KEYS_FOLDER, *UNATTENDED):
        remove(host, f"{folder}/{account.name}", keep_parent=True)
    # The uid will be given out again, and its next holder must not inherit this home.
    if os.path.isdir(home := f"{HOMES}/{account.name}"):
        ensure_access(host, home, 0o700, ROOT)
    accounts.delete(host, account)


def apply(host: Host, params: Params) -> Params:
    items, absent = split_items(params, "accounts")
    fleet = params["fleet"]
    keys = {require(USER_NAME, item["name"], "name"): key_line(fleet, item) for item in items}
    ours = {entry.pw_name for entry in pwd.getpwall() if entry.pw_gecos == mark(fleet)}
    for name in [*keys, *absent]:
        if name not in ours and find_account(name):
            raise HostError(f"The account {name} exists and is not fleet {fleet}'s. Rename the agent or the fleet.")
    if keys and not os.path.isdir(KEYS_FOLDER):
        host.lacks("The sshd for agents", "Run vps_sshd first, or use the shared_vps role.")

    for item in items:
        if item["renamed_from"] in ours - keys.keys():
            rename(host, host.account(item["renamed_from"]), item["name"])
            ours.remove(item["renamed_from"])
        elif item["renamed_from"] and not find_account(require(USER_NAME, item["renamed_from"], "renamed_from")):
            old, new = (f"{HOMES}/{item[key]}" for key in ("renamed_from", "name"))
            # A run with a mistyped renamed_from has removed the account, and left its home.
            if os.path.isdir(old) and not holds_files(new) and host.change(old, "present", f"moved to {new}"):
                os.rename(old, new)
                mend_owners(host, new, find_account(item["name"]) or ROOT)
    for name in sorted(ours - keys.keys() if params["exclusive"] else ours.intersection(absent)):
        delete(host, host.account(name))
    for name, line in keys.items():
        account = ensure_account(host, fleet, name)
        if line:
            ensure_key(host, account, line)
    return {"without_key": [name for name, line in keys.items() if not line and not read_text(f"{KEYS_FOLDER}/{name}")]}
