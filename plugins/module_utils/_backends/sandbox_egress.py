"""Give a sandbox a proxy to the domains that it may reach."""

from __future__ import annotations

import ipaddress
from pathlib import Path
from types import ModuleType

from .._core.errors import HostError
from .._core.names import AGENT_ID, DEFAULT_EGRESS_PORT, require, require_port
from .._sandbox import egress_proxy as proxy
from .._sandbox import own_addresses
from .._sandbox.credential_names import agents_with_credentials
from .._system import systemd
from .._system.files import ensure_file, ensure_folder, remove
from .._system.host import Host, last_lines, wait_until
from .._system.module import EXCLUSIVE, FLEET, Params, one_or_many, split_items
from .._system.network import listeners

ITEM: Params = {
    "name": {"type": "str"},
    "allow": {"type": "list", "elements": "str"},
    "address": {"type": "str"},
    "subnet": {"type": "str"},
    "browser_address": {"type": "str"},
    "browser_subnet": {"type": "str"},
    "credentials": {
        "type": "list",
        "elements": "dict",
        "default": [],
        "no_log": False,
        "options": {
            **{key: {"type": "str", "required": True, "no_log": False} for key in ("name", "placeholder", "secret")},
            **{key: {"type": "list", "elements": "str", "required": True} for key in ("hosts", "allow")},
            "header": {"type": "str"},
            "username": {"type": "str", "default": "x-access-token"},
        },
    },
}
ARGUMENT_SPEC: Params = {
    **one_or_many("agents", ITEM),
    "port": {"type": "int", "default": DEFAULT_EGRESS_PORT},
    "deny": {"type": "list", "elements": "str", "default": []},
    "deny_nat": {"type": "bool", "default": True},
    "secrets": {"type": "dict", "default": {}, "no_log": True},
    **FLEET,
    **EXCLUSIVE,
}


def _side(address: str, subnet: str, port: int) -> tuple[str, str]:
    return f"{ipaddress.IPv4Address(address)}:{port}", str(ipaddress.IPv4Network(subnet))


def _credentials() -> ModuleType:
    from .._gateway import credential_proxy  # noqa: PLC0415 - most gateways need none of it

    return credential_proxy


def configs(host: Host, params: Params, items: list[Params]) -> dict[str, str]:
    port = require_port(params["port"], "port", lowest=1024)
    try:
        own, found = own_addresses.own_ranges(host, params["deny"], with_nat=params["deny_nat"]), {}
        for item in items:
            if not item["allow"] and not item["credentials"]:
                raise HostError(f"allow of {item['name']} is empty. For no egress, leave the agent out.")
            listen, subnet = _side(item["address"], item["subnet"], port)
            browser = _side(item["browser_address"], item["browser_subnet"], port) if item["browser_address"] else None
            found[item["name"]] = proxy.config(
                params["fleet"],
                listen=listen,
                subnet=subnet,
                entries=item["allow"] or [],
                own=own,
                browser=browser,
                route=_credentials().route(item) if item["credentials"] else "",
            )
    except ValueError as error:
        raise HostError(f"An address, subnet or entry of deny is not valid: {error}.") from error
    return found


def ensure_pages(host: Host) -> None:
    """Squid wants all its own pages in the folder that has ours."""
    ensure_folder(host, proxy.PAGES_FOLDER)
    stock = {path.name for path in Path("/usr/share/squid/errors/templates").glob("ERR_*")}
    for name, text in {**dict.fromkeys(sorted(stock), "The proxy could not reach %H: %c %E\n"), **proxy.PAGES}.items():
        ensure_file(host, f"{proxy.PAGES_FOLDER}/{name}", text)
    ensure_file(host, f"{proxy.PAGES_FOLDER}/error-details.txt", "")


def run(host: Host, params: Params, items: list[Params]) -> None:
    texts = configs(host, params, items)
    # First, because a Squid that starts without its peer refuses the next request for it.
    if holders := [item for item in items if item["credentials"]]:
        _credentials().ensure_proxies(host, params["fleet"], holders, params["secrets"])
    ensure_pages(host)
    edited = {name for name, text in texts.items() if ensure_file(host, proxy.config_path(name), text)}
    units = {systemd.unit_path(proxy.unit_name(name)): proxy.unit(params["fleet"], name) for name in texts}
    rewritten = systemd.write_units(host, units)
    for name, unit in zip(texts, systemd.show_units(host, [proxy.unit_name(name) for name in texts]), strict=True):
        path = systemd.unit_path(unit.name)
        stale = name in edited or path in rewritten or unit.predates(path, proxy.config_path(name))
        systemd.warn_of_overrides(host, unit)
        systemd.ensure_running(host, unit, "its rules changed" if stale else None)

    def silent() -> list[str]:
        live = {(found.address, found.port) for found in listeners(host) if found.program == "squid"}
        return [proxy.unit_name(item["name"]) for item in items if (item["address"], params["port"]) not in live]

    if not host.check_mode and not wait_until(lambda: not silent(), 30) and (names := silent()):
        raise HostError(f"{names[0]} does not listen. Its log ends:\n{last_lines(systemd.journal(host, names[0]))}")


def apply(host: Host, params: Params) -> Params:
    items, absent = split_items(params, "agents")
    wanted = {require(AGENT_ID, item["name"], "name") for item in items}
    existing = proxy.agents_with_traces()
    leaving = sorted(existing - wanted if params["exclusive"] else existing.intersection(absent))
    # Before anything that can fail, so that no mistake keeps a credential in use.
    if losing := agents_with_credentials() & {*leaving, *(one["name"] for one in items if not one["credentials"])}:
        _credentials().remove_proxies(host, sorted(losing))
    if items and not (host.has_program("squid") and all(item["address"] for item in items)):
        host.lacks("squid, or an agent's address,", "Supply both, or use the sandbox_egress role.")
    elif items:
        run(host, params, items)
    systemd.remove_units(host, map(proxy.unit_name, leaving))
    for name in leaving:
        remove(host, proxy.config_path(name))
    if not wanted and existing <= set(leaving):
        remove(host, proxy.PAGES_FOLDER)
        own_addresses.forget(host)
    return {}
