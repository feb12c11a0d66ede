"""Turn ufw on with default deny, without locking anyone out."""

from __future__ import annotations

import ipaddress

from .._core.errors import HostError
from .._core.names import INTERFACE, LABEL, require, require_port
from .._system import ufw, ufw_steps
from .._system import ufw_policy as policy
from .._system.connection import Session, operator_session
from .._system.files import read_record, write_record
from .._system.host import Host
from .._system.module import FLEET, STATE, Params
from .._system.network import TAILNET_INTERFACE, Listener, bridges, interface_addresses, listeners, uplinks
from .._system.systemd import ensure_enabled, show_unit, socket_ports
from .._system.tailscale import direct_port, read_node
from .._system.ufw import RECORD, Firewall, Rule

ARGUMENT_SPEC: Params = {
    "rules": {
        "type": "list",
        "elements": "dict",
        "default": [],
        "options": {
            "name": {"type": "str", "required": True},
            "interface": {"type": "str", "required": True},
            "port": {"type": "int", "required": True},
            "address": {"type": "str"},
        },
    },
    "allow": {"type": "list", "elements": "str", "default": []},
    "cut_off": {"type": "list", "elements": "str", "default": []},
    "ssh_from": {"type": "str", "choices": ["anywhere", "tailnet"], "default": "anywhere"},
    **STATE,
    **FLEET,
}


def bridge_rule(fleet: str, item: Params) -> Rule:
    try:
        address = str(ipaddress.IPv4Address(item["address"]))
    except ValueError as error:
        raise HostError(f"address of rule {item['name']} must be an IPv4 address: {error}") from error
    return Rule(
        require(INTERFACE, item["interface"], "interface"),
        str(require_port(item["port"], "port")),
        address=address,
        comment=policy.comment(fleet, require(LABEL, item["name"], "A rule's name")),
    )


def check_tailnet_only(host: Host, session: Session | None, still_open: list[Rule]) -> None:
    if not host.has_program("tailscale") or read_node(host).state != "Running":
        host.lacks(
            "ufw_ssh_from is tailnet, but a connection to the tailnet",
            "That would lock you out. Join the tailnet first, or set ufw_ssh_from to anywhere.",
        )
    if session and session.interface != TAILNET_INTERFACE:
        host.warnings.append(
            f"SSH stays open on {session.interface}, because this run came in that way. "
            "Set ansible_host to the tailnet address and run again to close it."
        )
    host.warnings.extend(
        f"SSH is not limited to the tailnet until you delete the rule `{rule}`." for rule in still_open
    )


def wanted_rules(
    host: Host, params: Params, firewall: Firewall, live: list[Listener], session: Session | None, links: list[str]
) -> list[Rule]:
    fleet, tailnet_only = params["fleet"], params["ssh_from"] == "tailnet"
    # Until its first connection, a socket-activated sshd has no process.
    ports = [found.port for found in live if found.protocol == "tcp" and found.is_sshd] + socket_ports(
        host, "ssh.socket"
    )
    if tailnet_only:
        check_tailnet_only(host, session, policy.others_admitting(firewall.rules, ports, fleet))
    rules = policy.ssh_rules(
        fleet=fleet, firewall=firewall, ports=ports, uplinks=links, session=session, tailnet_only=tailnet_only
    )
    if port := direct_port():
        rules += policy.public_rules([f"{port}/udp"], policy.comment(fleet, "tailscale"))
    rules += policy.public_rules(params["allow"], policy.comment(fleet, "allow"))
    return rules + [bridge_rule(fleet, item) for item in params["rules"] if item["address"]]


def refuse_surprises(host: Host, params: Params, rules: list[Rule], live: list[Listener]) -> None:
    accepted = [rule for service in params["cut_off"] for rule in policy.parse_service(service)]
    public = [found for found in live if not found.is_sshd]
    addresses = interface_addresses(host)
    notes = [
        f"ufw denies routed traffic on {name}, and incoming traffic that no rule allows. "
        f"If that network needs more, add rules of your own: ufw allow in on {name} ..., ufw route allow ..."
        for name in policy.side_interfaces(addresses, uplinks(host))
    ]
    host.warnings.extend(notes)
    if lost := policy.services_cut_off(public, rules + accepted, addresses):
        services = ", ".join(f"{found.port}/{found.protocol}" for found in lost)
        raise HostError(
            "Enabling ufw would cut off these services, so it was not enabled:"
            + "".join(f"\n- {found}" for found in lost)
            + f"\nTo keep them public, set ufw_allow: [{services}]. List those that may be cut off in ufw_cut_off."
        )


def enforce(host: Host, params: Params) -> None:
    fleet, firewall, live, session = params["fleet"], ufw.read_firewall(host), listeners(host), operator_session(host)
    links = uplinks(host) or ([session.interface] if session and session.interface else [])
    wanted = wanted_rules(host, params, firewall, live, session, links)
    steps = ufw_steps.steps(firewall, wanted, mark=policy.comment(fleet, ""), uplinks=links, bridges=bridges(host))
    outcome, record = ufw_steps.outcome(firewall.rules, steps), read_record(RECORD)
    at_work = firewall.denying and firewall.in_force
    blocker = session and policy.rule_that_locks_out(outcome, session)
    # If the same rule is at work already, this run has got past it in some way that we do not see.
    if session and blocker and not (at_work and policy.rule_that_locks_out(firewall.rules, session)):
        raise HostError(f"ufw would lock you out, by its rule `{blocker}`. Delete that rule first.")
    if not at_work and not record:
        refuse_surprises(host, params, outcome, live)

    found = record.get("found") or {"enabled": firewall.enabled, "default": firewall.default_incoming}
    write_record(host, RECORD, {"found": found, "fleets": sorted({fleet, *record.get("fleets", [])})})
    if firewall.enabled and not firewall.in_force and firewall.default_incoming != "allow":
        ufw.reload_from_files(host)
    for verb, rule in steps:
        (ufw.add if verb == "add" else ufw.delete)(host, rule)
    if firewall.default_incoming == "allow":
        ufw.set_default(host, firewall, "deny")
    if not firewall.enabled and host.change("ufw", "disabled", "enabled"):
        host.run("ufw", "--force", "enable")
    ensure_enabled(host, show_unit(host, "ufw.service"))


def withdraw(host: Host, fleet: str) -> None:
    firewall, record = ufw.read_firewall(host), read_record(RECORD)
    others = [name for name in record.get("fleets", []) if name != fleet]
    found = {} if others else record.get("found", {})
    denying = firewall.denying
    if found.get("enabled") is False and firewall.enabled:
        denying = False
        if host.change("ufw", "enabled", "disabled"):
            host.run("ufw", "disable")
    if found.get("default") == "allow" and firewall.default_incoming != "allow":
        denying = False
        ufw.set_default(host, firewall, "allow")
    # While ufw denies, people and public services depend on these.
    lifelines = {policy.comment(fleet, name) for name in (policy.SSH_RULE, "allow")} if denying else set()
    # From the end, so that a rule for every interface goes before the denials that stand in front of it.
    for rule in reversed(firewall.rules):
        if rule.comment.startswith(policy.comment(fleet, "")) and rule.comment not in lifelines:
            ufw.delete(host, rule)
    write_record(host, RECORD, {**record, "fleets": others} if others else {})


def apply(host: Host, params: Params) -> Params:
    if params["state"] == "absent":
        withdraw(host, params["fleet"])
    elif host.has_program("ufw") and host.has_program("ss"):
        enforce(host, params)
    else:
        host.lacks("ufw or iproute2", "Install both, or use the ufw role.")
    return {}
