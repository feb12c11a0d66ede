"""Keep each sandbox to its own bridges, with an nftables table."""

from __future__ import annotations

from .._core.names import AGENT_ID, INTERFACE, PROXY_USER, TAILNET_ADDRESS, require, require_port
from .._sandbox import fence
from .._sandbox.credential_names import GROUP
from .._system import accounts, systemd
from .._system.files import ensure_file, file_holds, remove, staged
from .._system.host import Host, find_account
from .._system.module import FLEET, STATE, Params

ARGUMENT_SPEC: Params = {
    "openings": {
        "type": "list",
        "elements": "dict",
        "default": [],
        "options": {
            "interface": {"type": "str", "required": True},
            "port": {"type": "int", "required": True},
            "served": {"type": "bool", "default": False},
        },
    },
    "names": {"type": "dict", "default": {}},
    "proxy": {"type": "bool", "default": False},
    "credentials": {"type": "bool", "default": False},
    "link": {
        "type": "dict",
        "options": {
            "port": {"type": "int", "required": True},
            "callers": {"type": "list", "elements": "str", "default": []},
        },
    },
    **STATE,
    **FLEET,
}
PROXY_DESCRIPTION = "Egress proxy made by clawfleet.sandbox"
SUBJECT = f"nftables table {fence.TABLE}"


def take_down(host: Host, fleet: str) -> None:
    if [name for name in fence.drop_ins(fleet) if remove(host, systemd.drop_in_path(name))]:
        systemd.reload_manager(host)
    systemd.remove_units(host, [fence.UNIT])
    remove(host, fence.RULES_PATH)
    if (live := fence.live_table(host)) and host.change(SUBJECT, live, "absent"):
        host.run("nft", "delete", "table", *fence.TABLE.split())
    if accounts.description_of(PROXY_USER) == PROXY_DESCRIPTION:
        accounts.delete(host, host.account(PROXY_USER))
    if accounts.find_group(GROUP) and host.change(f"group {GROUP}", "present", "absent"):
        host.run("groupdel", GROUP)


def apply(host: Host, params: Params) -> Params:
    fleet = params["fleet"]
    if params["state"] == "absent":
        take_down(host, fleet)
        return {}
    for opening in params["openings"]:
        require(INTERFACE, opening["interface"], "interface")
        require_port(opening["port"], "port")
    if link := params["link"]:
        require_port(link["port"], "link.port")
        for address in link["callers"]:
            require(TAILNET_ADDRESS, address, "Each of link.callers")
    for interface, name in params["names"].items():
        require(INTERFACE, interface, "Each key of names")
        require(AGENT_ID, name, "Each value of names")
    # Fenced for as long as it exists, so that a proxy that is about to be removed never runs free.
    user = find_account(PROXY_USER)
    if params["proxy"] and not user:
        user = accounts.create(host, PROXY_USER, "/nonexistent", PROXY_DESCRIPTION, "--system", "--shell=/bin/false")
    gid = accounts.ensure_group(host, GROUP) if params["credentials"] or accounts.find_group(GROUP) else None
    table = fence.table(params["openings"], link, params["names"], user.uid if user else None, gid)
    rules = fence.rules_file(fleet, table)

    if not host.has_program("nft"):
        host.lacks("nft", "Install nftables, or use the ufw role.")
    # Under --check a new user or group has no id yet.
    elif not (user and user.uid < 0) and gid != -1 and not file_holds(fence.RULES_PATH, rules):
        # Docker will depend on this file, so the kernel must accept it first.
        with staged("/run/fence", rules) as candidate:
            host.run("nft", "--check", "--file", candidate)
    ensure_file(host, fence.RULES_PATH, rules)
    if (live := fence.live_table(host)) != table and host.change(SUBJECT, live or "absent", table):
        host.run(*fence.LOAD.split())
    drop_ins = {systemd.drop_in_path(name): text for name, text in fence.drop_ins(fleet).items()}
    systemd.write_units(host, {systemd.unit_path(fence.UNIT): fence.unit(fleet), **drop_ins})
    unit = systemd.show_unit(host, fence.UNIT)
    systemd.warn_of_overrides(host, unit)
    systemd.ensure_running(host, unit)
    return {}
