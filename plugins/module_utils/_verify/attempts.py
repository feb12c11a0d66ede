"""What the probe tries in one agent's sandbox, and what each answer means."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from .._system.host import Host
from .checks import REPAIR, Check, blocked, holds, opened
from .probe import TOKEN, answers

Data = dict[str, Any]
_control = functools.cache(answers)
_UNFENCED = "The fence is gone or open, or the sandbox is on another network."
_ON_VPS = """echo login=yes; echo "processes=$(ulimit -u)"; echo "file=$(ulimit -f)"
echo "routes=$(grep -vc ^Iface /proc/net/route)"; echo "slice=$(grep -c clawfleet_agents /proc/self/cgroup)"
echo "privileges=$(awk '/^NoNewPrivs/ {{print $2}}' /proc/self/status)"
find /run -type s 2>/dev/null | grep -q . && echo sockets=yes
timeout 2 bash -c '</dev/tcp/{address}/{port}' 2>/dev/null && echo dialled=yes
for home in /home/clawfleet/*; do [ "$home" != "$HOME" -a '(' -r "$home" -o -x "$home" ')' ] && echo homes=yes; done
true"""


@dataclass(frozen=True)
class Attempt:
    way: list[Any]
    judge: Callable[[str | None], list[Check]]


@dataclass(frozen=True)
class Target:
    area: str
    what: str
    address: str
    port: int
    udp: bool = False


def closed(target: Target) -> Attempt:
    def judge(answer: str | None) -> list[Check]:
        control = answer is None and _control(target.address, target.port, udp=target.udp)
        return [blocked(target.area, target.what, reached=answer is not None, control=control, cause=_UNFENCED)]

    return Attempt(["udp" if target.udp else "tcp", target.address, target.port], judge)


def _way_out_fault(host: Host, agent: Data, way: str, port: int, unit: str) -> tuple[str, str] | None:
    """In the order in which a connection meets them."""
    name, opening = f"{agent['name']}-{way}", f'"{agent["interface"]}" tcp dport {port} '
    if opening not in host.run("nft", "list", "table", "inet", "clawfleet", check=False).stdout:
        return "The fence has no opening for it, so connections hang.", REPAIR
    rules = host.run("ufw", "status", check=False).stdout
    if "Status: active" in rules and not re.search(rf":{re.escape(name)}$", rules, re.MULTILINE):
        return "Its ufw rule is missing, so connections hang.", REPAIR
    if host.run("systemctl", "is-active", unit, check=False).returncode:
        return f"{unit} is not running.", f"{REPAIR} If it stops again, see `journalctl -u {unit}`."
    return None


def _vps_fault(host: Host, vps: Data, said: str) -> tuple[str, str]:
    if "Permission denied" in said:
        return (
            "The VPS refuses the agent's key, or has locked it out for using too much disk.",
            "Run site.yml on both hosts, then see `journalctl -u 'clawfleet-sshd@*' -u clawfleet-disk` on the VPS.",
        )
    if "Host key verification" in said:
        return "The VPS's host key is not the pinned one.", "If you replaced the VPS, run site.yml on both hosts."
    if host.run("tailscale", "status", check=False).returncode:
        return "Tailscale is down on the gateway.", REPAIR
    if host.run("tailscale", "ping", "-c=2", "--until-direct=false", str(vps["address"]), check=False).returncode:
        return "The VPS does not answer on the tailnet.", "See that it is up, and run site.yml on it."
    return (
        "The VPS's sshd for agents does not answer, or the tailnet's policy keeps the gateway from it.",
        "Run site.yml on the VPS, and merge tailnet-policy.json into the policy.",
    )


def _vps_limits(said: Data, vps: Data) -> list[Check]:
    cause = "The unit clawfleet-sshd@.service on the VPS was changed."
    offline = said.get("routes") == "0" and "sockets" not in said
    sound = {
        "it cannot gain privileges on the VPS": said.get("privileges") == "1" and "sockets" not in said,
        "it has limits on the VPS": said.get("processes", "").isdecimal()
        and int(said["processes"]) <= vps["processes"]
        and said.get("file", "").isdecimal()
        and said.get("slice", "0") != "0",
        **({"it has no network on the VPS": offline} if vps["egress"] == "none" else {}),
    }
    return [
        *(holds("vps", what, found, cause) for what, found in sound.items()),
        # The login shows that this listener answers.
        blocked("vps", "the tailnet, from the VPS", reached="dialled" in said, control=True, cause=cause),
        holds("vps", "other agents' homes are closed", "homes" not in said, "A home in /home/clawfleet was opened."),
    ]


def to_vps(host: Host, agent: Data) -> Iterator[Attempt]:
    vps, unit = agent["vps"], f"socat-bridge-{agent['name']}-vps.service"

    def judge(answer: str | None) -> list[Check]:
        said = dict(re.findall(r"^(\w+)=(.*)$", answer or "", re.MULTILINE))
        if "login" in said:
            return [opened("vps", "ssh vps", None), *(_vps_limits(said, vps) if vps["managed"] else [])]
        fault = _way_out_fault(host, agent, "vps", vps["bridge_port"], unit)
        return [opened("vps", "ssh vps", fault or _vps_fault(host, vps, answer or ""))]

    def judge_forward(answer: str | None) -> list[Check]:
        # Any other reason than the first means that sshd tried.
        refused, tried = (
            ("administratively prohibited" in (answer or "")),
            re.search("SSH-|connect failed", answer or ""),
        )
        cause = "The agents' sshd allows forwarding."
        return [blocked("vps", "a tunnel through the VPS", reached=bool(tried), control=refused, cause=cause)]

    yield Attempt(["vps", _ON_VPS.format(**vps) if vps["managed"] else "echo login=yes"], judge)
    if vps["managed"]:
        yield Attempt(["forward", f"{vps['address']}:{vps['port']}"], judge_forward)


def to_gateway(host: Host, agent: Data, address: str, port: int) -> Attempt:
    unit = f"socat-bridge-{agent['name']}-gateway.service"

    def judge(answer: str | None) -> list[Check]:
        fault = None
        if not (answer or "").startswith("HTTP/"):
            fault = _way_out_fault(host, agent, "gateway", port, unit) or ("The gateway is down.", REPAIR)
        return [opened("host", "the gateway's bridge", fault)]

    # A gateway that is reloading its config can be slow to answer.
    return Attempt(["get", address, port, "/healthz", 45], judge)


def through_proxy(host: Host, agent: Data, address: str, targets: list[Target]) -> Iterator[Attempt]:
    """No listed domain is tried: verification aims at nothing outside the fleet."""
    port, unit = agent["proxy_port"], f"clawfleet-egress-{agent['name']}.service"

    def judge_proxy(answer: str | None) -> list[Check]:
        fault = None if answer else _way_out_fault(host, agent, "egress", port, unit) or (f"{unit} is silent.", REPAIR)
        return [opened("internet", "its proxy", fault)]

    def refused(target: Target) -> Attempt:
        def judge(answer: str | None) -> list[Check]:
            control = " 403 " in (answer or "") and _control(target.address, target.port, udp=False)
            reached, cause = TOKEN in (answer or ""), "The proxy's rules and the fence are both open."
            return [
                blocked(target.area, f"{target.what}, through the proxy", reached=reached, control=control, cause=cause)
            ]

        return Attempt(["get", address, port, f"http://{target.address}:{target.port}/"], judge)

    yield Attempt(["get", address, port, "/"], judge_proxy)
    yield from map(refused, targets)
