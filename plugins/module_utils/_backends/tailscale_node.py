"""Keep a host on its tailnet."""

from __future__ import annotations

from .._core.errors import HostError
from .._core.names import HOST_ADDRESS, TAG, URL, require
from .._system import tailscale
from .._system.connection import operator_session
from .._system.files import read_record, write_record
from .._system.host import Host
from .._system.module import STATE, Params
from .._system.network import TAILNET_INTERFACE
from .._system.systemd import ensure_running, show_unit
from .._system.tailscale import SETTABLE, Node, flag

RECORD = "tailscale"
ARGUMENT_SPEC: Params = {
    "auth_key": {"type": "str", "no_log": True},
    "tags": {"type": "list", "elements": "str"},
    "login_server": {"type": "str"},
    "hostname": {"type": "str"},
    "ssh": {"type": "bool"},
    "accept_dns": {"type": "bool"},
    "expect_tags": {"type": "bool", "default": False},
    "timeout": {"type": "int", "default": 60},
    **STATE,
}


def join(host: Host, params: Params, node: Node, tags: list[str]) -> None:
    secret = (params["auth_key"] or "").strip()
    if not secret:
        raise HostError("This host is not on a tailnet. Set tailscale_auth_key, or run `tailscale up` on it once.")
    if secret.startswith(tailscale.OAUTH_PREFIX) and not tags:
        raise HostError("tailscale_auth_key is an OAuth secret, which works only with tags. Set tailscale_tags.")
    if not host.change("Tailscale", node.state, "Running"):
        return
    flags = [flag(name, params[name]) for name in (*SETTABLE, "login_server") if params[name] is not None]
    try:
        tailscale.up(
            host, flags + ([flag("advertise_tags", ",".join(tags))] if tags else []), params["timeout"], secret
        )
    except HostError as error:
        if tailscale.read_node(host).state == "NeedsMachineAuth":
            write_record(host, RECORD, {"joined": True})
            raise HostError("This host has joined and awaits approval. Approve it in the admin console.") from error
        policy = ["For these tags, the tailnet's policy needs:", *tailscale.tag_owners_lines(tags)] if tags else []
        advice = "Check tailscale_auth_key (is it expired, or used up?) and tailscale_login_server."
        raise HostError("\n".join([str(error), advice, *policy])) from error
    write_record(host, RECORD, {"joined": True})


def correct(host: Host, params: Params, node: Node, tags: list[str]) -> None:
    server = node.prefs.get("ControlURL", "")
    if params["login_server"] and not tailscale.same_server(server, params["login_server"]):
        raise HostError(
            f"This host has joined {server}, but tailscale_login_server is {params['login_server']}. "
            "Correct the variable, or run `tailscale logout` on the host to move it."
        )
    if node.state == "Stopped" and host.change("Tailscale", "Stopped", "Running"):
        # Any flag, even --timeout, would make this ask for all the settings again.
        host.run("tailscale", "up", timeout=params["timeout"])
    for name, pref in SETTABLE.items():
        wanted, found = params[name], node.prefs.get(pref)
        if wanted not in (None, found) and host.change(f"Tailscale's {name}", str(found), str(wanted)):
            host.run("tailscale", "set", flag(name, wanted))
    # The hosted control server may log out a node that asks for other tags, and the operator with it.
    if tags and tags != sorted(node.tags):
        host.warnings.append(
            f"This host has joined with the tags [{', '.join(node.tags)}], and tailscale_tags says "
            f"[{', '.join(tags)}]. Change them in the admin console, or run `tailscale logout` and join again."
        )


def leave(host: Host) -> Params:
    node = tailscale.read_node(host) if host.has_program("tailscale") else Node("NeedsLogin")
    if node.state == "NoDaemon" and read_record(RECORD):
        host.warnings.append("tailscaled is not running, so the host could not log out. Start it and run again.")
        return {"still_joined": True}
    joined = node.joined
    if joined and read_record(RECORD).get("joined"):
        session = operator_session(host)
        if session and session.interface == TAILNET_INTERFACE:
            host.warnings.append("This run comes over the tailnet, so the host stays on it. Run `tailscale logout`.")
            return {"still_joined": True}
        joined = False
        if host.change("Tailscale", "joined", "logged out"):
            host.run("tailscale", "logout")
    write_record(host, RECORD, {})
    return {"still_joined": joined}


def apply(host: Host, params: Params) -> Params:
    if params["state"] == "absent":
        return leave(host)
    tags = sorted({require(TAG, tag, "Each of tags") for tag in params["tags"] or []})
    for name, form in (("hostname", HOST_ADDRESS), ("login_server", URL)):
        params[name] = require(form, params[name], name) if params[name] else None

    if not host.has_program("tailscale"):
        host.lacks("Tailscale", "Install it, or use the tailscale role.")
        node = Node("NeedsLogin")
    elif ensure_running(host, show_unit(host, "tailscaled.service")) and host.check_mode:
        return {"address": None, "tag_owners": []}
    else:
        node = tailscale.settled_node(host, params["timeout"])

    first_join = not node.joined
    (join if first_join else correct)(host, params, node, tags)
    if not host.check_mode:
        node = tailscale.settled_node(host, params["timeout"]) if host.changes else node
        if node.state != "Running":
            raise HostError(f"Tailscale is in state {node.state}. See `tailscale status` and the admin console.")
    if params["expect_tags"] and not (node.tags or (first_join and tags)):
        host.warnings.append(
            "This gateway has no Tailscale tag, so it reaches all that its owner's account does, and its key "
            "expires. Set tailscale_tags, for example to [tag:clawfleet-gateway]."
        )
    return {"address": node.address, "tag_owners": tailscale.tag_owners_lines(tags) if first_join and tags else []}
