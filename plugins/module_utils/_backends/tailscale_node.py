"""Keep a host on its tailnet."""

from __future__ import annotations

import os
import platform

from .._core.errors import HostError
from .._core.names import HOST_ADDRESS, TAG, URL, require
from .._system import apt, tailnet_faults, tailscale
from .._system.connection import operator_session
from .._system.files import read_record, record_path, write_record
from .._system.host import Host
from .._system.module import STATE, Params
from .._system.network import TAILNET_INTERFACE
from .._system.systemd import ensure_running, show_unit
from .._system.tailscale import SETTABLE, Node, flag
from .._system.ufw import RECORD as FIREWALL_RECORD

RECORD = "tailscale"
LOSE_SSH = "--accept-risk=lose-ssh"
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


def refuse_or_warn(host: Host, fault: str) -> None:
    """A host that we have built must stay within reach of repairs."""
    if not os.path.exists(record_path(FIREWALL_RECORD)):
        raise HostError(fault)
    host.warnings.append(f"{platform.node()}: {fault}")


def joining_key(params: Params, node: Node, tags: list[str]) -> str:
    secret = (params["auth_key"] or "").strip()
    if not secret:
        raise HostError("This host is not on a tailnet. Set tailscale_auth_key, or run `tailscale up` on it once.")
    if secret.startswith(tailscale.OAUTH_PREFIX) and not tags:
        raise HostError("tailscale_auth_key is an OAuth secret, which works only with tags. Set tailscale_tags.")
    if secret.startswith(tailscale.HEADSCALE_PREFIX) and tailscale.is_tailscales(params["login_server"] or node.server):
        raise HostError("tailscale_auth_key is a key of Headscale's. Set tailscale_login_server to that server.")
    return str(secret)


def advice_on_tags(tags: list[str], server: str | None) -> list[str]:
    on_headscale = f"On Headscale, make a new key with `headscale preauthkeys create --tags {','.join(tags)}`."
    return [
        "For these tags, the tailnet's policy needs:",
        *tailscale.tag_owners_lines(tags),
        "An OAuth secret or a tagged key must have exactly these tags, or a tag that owns them, such as the join tag "
        "in the policy that plan.yml writes.",
        *([] if tailscale.is_tailscales(server) else [on_headscale]),
    ]


def join(host: Host, params: Params, node: Node, tags: list[str]) -> list[str]:
    """Returns the tags that the host asks for."""
    secret = joining_key(params, node, tags)
    # Headscale gives a host the tags of its key, and refuses one that asks for any.
    by_key = secret.startswith(tailscale.HEADSCALE_PREFIX)
    asked = [] if by_key else tags
    if not host.change("Tailscale", node.state, "Running"):
        return asked
    flags = [flag(name, params[name]) for name in (*SETTABLE, "login_server") if params[name] is not None]
    # An empty list drops the tags that an earlier attempt asked for.
    flags += [flag("advertise_tags", ",".join(asked))] if asked or by_key else []
    try:
        tailscale.up(host, flags, params["timeout"], secret)
    except HostError as error:
        if tailscale.read_node(host).state == "NeedsMachineAuth":
            write_record(host, RECORD, {"joined": True})
            raise HostError("This host has joined and awaits approval. Approve it in the admin console.") from error
        advice = "Check tailscale_auth_key (is it expired, or used up?) and tailscale_login_server."
        policy = advice_on_tags(asked, params["login_server"]) if asked else []
        raise HostError("\n".join([str(error), advice, *policy])) from error
    write_record(host, RECORD, {"joined": True, **({"awaits_tags": True} if by_key and tags else {})})
    return asked


def would_cut_the_run_off(host: Host) -> bool:
    session = operator_session(host)
    return bool(session and (session.interface, session.port) == (TAILNET_INTERFACE, tailscale.SSH_PORT))


def correct(host: Host, params: Params, node: Node) -> None:
    if params["login_server"] and not tailscale.same_server(node.server, params["login_server"]):
        raise HostError(
            f"This host has joined {node.server}, but tailscale_login_server is {params['login_server']}. "
            "Correct the variable, or run `tailscale logout` on the host to move it."
        )
    differing = {
        name: params[name] for name, pref in SETTABLE.items() if params[name] not in (None, node.prefs.get(pref))
    }
    if "ssh" in differing and would_cut_the_run_off(host):
        refuse_or_warn(
            host,
            "tailscale_ssh is not applied: this run comes over the tailnet's port 22, and the change would cut it off. "
            "Run once with another address as ansible_host. Or make sure that you can log in afterwards, and run "
            f"`tailscale set {flag('ssh', differing.pop('ssh'))} {LOSE_SSH}` on the host.",
        )
    if node.state == "Stopped" and host.change("Tailscale", "Stopped", "Running"):
        # Any flag, even --timeout, would make this ask for all the settings again.
        host.run("tailscale", "up", timeout=params["timeout"])
    for name, wanted in differing.items():
        if host.change(f"Tailscale's {name}", str(node.prefs.get(SETTABLE[name])), str(wanted)):
            # Tailscale sees that risk in a session on any port.
            host.run("tailscale", "set", flag(name, wanted), *([LOSE_SSH] if name == "ssh" else []))


def check_tags(host: Host, node: Node, tags: list[str]) -> None:
    """We never ask for other tags: the hosted control server may log the node out for it, and the operator with it."""
    fault, awaited = tailnet_faults.other_tags(node, tags), read_record(RECORD).get("awaits_tags")
    if fault and awaited:
        refuse_or_warn(host, fault)
    elif fault:
        host.warnings.append(fault)
    elif awaited:
        write_record(host, RECORD, {"joined": True})


def check_reach(host: Host, params: Params, node: Node) -> None:
    # Under --check the host still has the setting that the run is about to turn off.
    takes_dns = params["accept_dns"] is not False and node.prefs.get("CorpDNS")
    if fault := tailnet_faults.locked_out(host, node) or (takes_dns and tailnet_faults.silent_resolvers(host)):
        refuse_or_warn(host, fault)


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
    asked = join(host, params, node, tags) if first_join else []
    if not first_join:
        correct(host, params, node)
    if not host.check_mode:
        node = tailscale.settled_node(host, params["timeout"]) if host.changes else node
        if node.state != "Running":
            raise HostError(f"Tailscale is in state {node.state}. See `tailscale status` and the admin console.")
    if node.joined:
        check_tags(host, node, tags)
    if node.state == "Running":
        check_reach(host, params, node)
    apt.rename_earlier_source(host, "tailscale")
    if params["expect_tags"] and not (node.tags or (first_join and tags)):
        host.warnings.append(
            "This gateway has no Tailscale tag, so it reaches all that its owner's account does, and its key "
            "expires. Set tailscale_tags, for example to [tag:clawfleet-gateway]."
        )
    return {"address": node.address, "tag_owners": tailscale.tag_owners_lines(asked) if asked else []}
