"""Users and groups."""

from __future__ import annotations

import grp
import pwd

from .._core.errors import HostError
from .files import read_text
from .host import Account, Host, find_account, wait_until

SHELL = "/bin/bash"
# No password matches this, yet sshd does not take the account for locked, as it would with "!".
_NO_PASSWORD = "*"


def find_group(name: str) -> grp.struct_group | None:
    try:
        return grp.getgrnam(name)
    except KeyError:
        return None


def members(group: str) -> list[str]:
    found = find_group(group)
    return found.gr_mem if found else []


def description_of(name: str) -> str | None:
    return pwd.getpwnam(name).pw_gecos if find_account(name) else None


def ensure_group(host: Host, name: str) -> int:
    if not find_group(name) and host.change(f"group {name}", "absent", "present"):
        host.run("groupadd", "--system", name)
    found = find_group(name)
    return found.gr_gid if found else -1


def create(host: Host, name: str, home: str, description: str, *options: str) -> Account:
    if host.change(f"user {name}", "absent", f"present, with home {home}"):
        fixed = ("--no-create-home", "--user-group", f"--shell={SHELL}", f"--password={_NO_PASSWORD}")
        host.run("useradd", *fixed, f"--home-dir={home}", f"--comment={description}", *options, name)
    return find_account(name) or Account(name, -1, -1, home)


def ensure_member(host: Host, account: Account, group: str, *, member: bool = True) -> None:
    if (account.name in members(group)) != member and host.change(
        f"{account.name} in group {group}", "no" if member else "yes", "yes" if member else "no"
    ):
        host.run("gpasswd", "--add" if member else "--delete", account.name, group)


def ensure_only_group(host: Host, account: Account, group: str) -> None:
    groups = sorted(found.gr_name for found in grp.getgrall() if account.name in found.gr_mem)
    if groups != [group] and host.change(f"groups of {account.name}", " ".join(groups), group):
        host.run("usermod", f"--groups={group}", account.name)
        end_processes(host, account)


def ensure_key_only_login(host: Host, account: Account) -> None:
    usable = f"\n{account.name}:{_NO_PASSWORD}:" in f"\n{read_text('/etc/shadow')}"
    if not (usable and pwd.getpwnam(account.name).pw_shell == SHELL) and host.change(
        f"login of {account.name}", "locked, with a password, or with another shell", f"by key only, to {SHELL}"
    ):
        host.run("usermod", f"--password={_NO_PASSWORD}", f"--shell={SHELL}", account.name)


def end_processes(host: Host, account: Account) -> None:
    def none_left() -> bool:
        return host.run("pkill", "--signal=KILL", f"--uid={account.uid}", check=False).returncode == 1

    if not host.check_mode and not wait_until(none_left, 20):
        raise HostError(f"Processes of {account.name} would not end. See `ps -u {account.name}`.")


def delete(host: Host, account: Account) -> None:
    if host.change(f"user {account.name}", "present", "absent"):
        end_processes(host, account)
        host.run("userdel", account.name)
