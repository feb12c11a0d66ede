"""The live rules, config and containers, read against the plan. Pure.

Guards overlap, so a path can stay closed with one of them gone. These checks see each guard alone.
"""

from __future__ import annotations

import json
import re
from functools import reduce
from typing import Any

from .._system.files import json_object
from .checks import Check, holds

Data = dict[str, Any]
_ONLY_LOGS = re.compile(r' log prefix "[^"]*"$')
_PRIVATE = ("10.0.0.0/8", "100.64.0.0/10", "169.254.0.0/16", "172.16.0.0/12", "192.168.0.0/16")
_GUARDS = (
    *("gateway.bind", "gateway.auth.mode", "tools", "agents.defaults.sandbox", "bindings", "commands.allowFrom"),
    *("channels.a2a.peers", "plugins.entries.clawfleet.config.agents"),
    *("browser.ssrfPolicy", "cron.triggers", "plugins.entries.clawfleet.config.guards", "mcp.servers"),
)


def _chains(table: str) -> dict[str, list[str]]:
    found = re.findall(r"^\tchain (\w+) \{\n(.*?)^\t\}", table, re.MULTILINE | re.DOTALL)
    return {name: [rule.strip() for rule in body.splitlines() if not _ONLY_LOGS.search(rule)] for name, body in found}


def _hooked(chain: list[str], hook: str, first_rule: str) -> bool:
    return len(chain) > 1 and f" hook {hook} " in chain[0] and chain[1] == first_rule


def fence_checks(
    table: str,
    openings: list[Data],
    proxy_uid: int | None,
    callers: list[str] | None,
    credentials_gid: int | None = None,
) -> list[Check]:
    chains = {} if "flags dormant" in table else _chains(table)
    inward, drops = chains.get("from_sandbox", []), chains.get("denied") == ["drop"]
    passing = {rule for rule in inward if not rule.endswith(("drop", "goto denied"))}
    planned = {
        f'iifname "{one["interface"]}" tcp sport {one["port"]} ct direction reply return'
        if one.get("served")
        else f'iifname "{one["interface"]}" tcp dport {one["port"]} fib daddr . iif type local goto allowed'
        for one in openings
    }
    sound = {
        "forwards nothing from a sandbox, to link-local addresses and cloud metadata included": drops
        and _hooked(chains.get("forward", []), "forward", 'iifname "claw-*" goto denied'),
        "lets a sandbox reach its own bridges alone": drops
        and _hooked(chains.get("input", []), "input", 'iifname "claw-*" jump from_sandbox')
        and inward[:2] == ["meta nfproto ipv6 drop", "socket wildcard 1 goto denied"]
        and inward[-1] == "goto denied"
        and passing <= planned,
    }
    if proxy_uid is not None:
        rules, output = chains.get("public_only", []), chains.get("proxy_output", [])
        if credentials_gid is not None:
            sound["lets only Squid call the credential proxies, and keeps those to public addresses"] = (
                output[1:2] == ["ip daddr 127.128.0.0/9 tcp dport 13129 goto to_credentials"]
                and output[3:] == [f"meta skgid {credentials_gid} jump public_only"]
                and chains.get("to_credentials") == [f"meta skuid {proxy_uid} return", "ct state new drop"]
            )
            output = output[:1] + output[2:]
        sound["keeps the proxies from private, link-local and the host's own addresses"] = (
            _hooked(output, "output", f"meta skuid {proxy_uid} jump public_only")
            and {"fib daddr type != unicast drop", *(f"ip daddr {found} drop" for found in _PRIVATE)} <= set(rules)
            and {rule for rule in rules if not rule.endswith("drop")}
            == {"ct direction reply return", "udp dport 53 return"}
        )
    if callers is not None:
        admitted = [f'iifname "tailscale0" ip saddr {address} return' for address in sorted(callers)]
        sound["admits only the declared gateways"] = chains.get("from_gateway") == [*admitted, "drop"] and any(
            rule.endswith("jump from_gateway") for rule in chains.get("link_input", [])
        )
    cause = "The nftables table inet clawfleet was changed or removed."
    return [holds("rules", f"the fence {what}", found, cause) for what, found in sound.items()]


def at(config: Any, path: str) -> Any:
    return reduce(lambda inner, key: inner.get(key) if isinstance(inner, dict) else None, path.split("."), config)


def _plain(value: Any) -> Any:
    """Without tokens, which the plan does not have."""
    if isinstance(value, dict):
        return {key: _plain(inner) for key, inner in value.items() if key != "token"}
    return value


def _filled(planned: Any, live: Any) -> Any:
    """Where OpenClaw takes no reference, the host has the secret in its place."""
    if isinstance(planned, list) and isinstance(live, list) and len(planned) == len(live):
        return list(map(_filled, planned, live))
    if isinstance(planned, dict) and isinstance(live, dict):
        return {key: _filled(inner, live.get(key)) for key, inner in planned.items()}
    return live if isinstance(live, str) and at(planned, "provider") == "clawfleet" else planned


def _bots(*configs: Data) -> list[str]:
    return sorted({f"channels.{name}.accounts" for config in configs for name in at(config, "channels") or {}})


def config_check(live: Data, planned: Data, agent: str | None = None) -> Check:
    paths = (
        [f"agents.entries.{agent}.{key}" for key in ("sandbox", "tools", "subagents", "workspace", "runtime")]
        if agent
        else [*_GUARDS, *_bots(live, planned)]
    )
    pairs = {path: (at(planned, path), at(live, path)) for path in paths}
    differing = [path for path, (ours, found) in pairs.items() if _plain(found) != _plain(_filled(ours, found))]
    if not agent and set(at(live, "agents.entries") or {}) != set(at(planned, "agents.entries") or {}):
        differing.append("the list of agents")
    what = "its sandbox and tools are as planned" if agent else "OpenClaw's guards, paths and bots are as planned"
    return holds("rules", what, not differing, f"openclaw.json differs in {', '.join(differing)}.")


def proxy_check(config: str, allow: list[str], *, has_credentials: bool = False) -> Check:
    patterns = re.findall(r"^acl names_(\d+) dstdom_regex -n -i (\S+)\$$", config, re.MULTILINE)
    live = {(pattern.replace("\\", "").lstrip("^"), port) for port, pattern in patterns}
    parts = [entry.lstrip("*").partition(":") for entry in allow if entry != "public"]
    planned = {(domain, port) for domain, _sep, given in parts for port in ([given] if given else ["80", "443"])}
    access = re.findall(r"^http_access (.*)", config, re.MULTILINE)
    exempt = "!listed " * bool(planned) + "!credential " * has_credentials
    denials = {"deny !sandbox", "deny private", *([] if "public" in allow else [f"deny {exempt}why"])}
    ports = {port for _domain, port in planned}
    joins = {line for port in ports for line in (f"port_{port} port {port}", f"listed all-of port_{port} names_{port}")}
    lists = re.findall(r"^acl ((?:names_|port_|listed ).*)", config, re.MULTILINE)
    exact = len(lists) == len(patterns) + len(joins) and joins <= set(lists)
    private = all(f"\nacl private dst {found}\n" in config for found in (*_PRIVATE, "127.0.0.0/8"))
    sound = (
        exact
        and private
        and config.count("\ncache_peer ") == has_credentials
        and live == planned
        and denials <= set(access)
        and all(rule.startswith("deny ") for rule in access[:-1])
    )
    return holds("rules", "its proxy allows the planned domains alone", sound, "The proxy's config was edited.")


def status_check(status: str | None) -> Check:
    fields = dict(re.findall(r"^(\w+):\s+(\S+)", status or "", re.MULTILINE))
    sound = fields.get("Uid", "0") != "0" and not fields["CapBnd"].strip("0") and fields["NoNewPrivs"] == "1"
    cause = "Its settings in openclaw.json give it root or a capability."
    return holds("hardening", "a new sandbox has no root and no capabilities", sound, cause)


def browser_network_check(shown: str, interface: str) -> Check:
    """`shown` is the network's options, as JSON."""
    wanted = {"name": interface, "enable_ip_masquerade": "false"}
    options = json.loads(shown.strip() or "{}")
    sound = all(options.get(f"com.docker.network.bridge.{key}") == value for key, value in wanted.items())
    return holds("rules", "its network is fenced, and has no NAT", sound, "It is gone, or was replaced.")


def vps_checks(unit: str, timer_runs: bool, planned: Data) -> list[Check]:
    """Read as root: an agent's own shell start-up file could forge what its session reports."""
    keys = dict(line.split("=", 1) for line in unit.splitlines() if "=" in line)

    def within(key: str, limit: int) -> bool:
        return 0 < int("0" + re.sub(r"\D", "", keys.get(key, ""))) <= limit

    fenced = planned["egress"] == "public" and keys.get("ExecStartPre", "").endswith("/fence-agents")
    sound = {
        "are kept from the network": keys.get("PrivateNetwork") == "yes" or fenced,
        "gain no privileges, and see no other user": (keys.get("NoNewPrivileges"), keys.get("ProtectProc"))
        == ("yes", "invisible"),
        "have limits on memory and processes": within("MemoryMax", planned["memory_mb"])
        and within("LimitNPROC", planned["processes"]),
        "have a limit on disk": within("LimitFSIZE", planned["disk_mb"]) and timer_runs,
    }
    cause = "clawfleet-sshd@.service was changed, or clawfleet-disk.timer stopped."
    return [holds("vps", f"agents' sessions {what}", found, cause) for what, found in sound.items()]


def kernel_checks(*, limits_memory: bool) -> list[Check]:
    """A note, because no run can mend it, and a failure would fail every run on a host that is in use."""
    cause = "The kernel has no memory cgroup, so Docker and systemd drop every limit on memory."
    fix = "Turn it on and reboot. The warning of site.yml says how."
    return [] if limits_memory else [Check("hardening", "agents' memory is limited", "ok", "note", cause, fix)]


def container_check(container: Data, planned: Data, own_folders: tuple[str, ...], *, brokered: bool = False) -> Check:
    mounts = [mount for mount in container["Mounts"] if mount["Type"] != "tmpfs"]
    pinned = json_object((container["Config"].get("Labels") or {}).get("clawfleet.sources")) if brokered else {}
    limits, binds = container["HostConfig"], [bind.split(":") for bind in planned.get("binds", [])]
    granted = {(bind[0], bind[-1] != "ro") for bind in binds}
    memory = re.fullmatch(r"(\d+)m", str(planned.get("memory")))
    sound = {
        "capabilities": not (limits["Privileged"] or limits["CapAdd"])
        and (limits["CapDrop"] or []) == planned["capDrop"],
        "no-new-privileges": "no-new-privileges" in (limits["SecurityOpt"] or []),
        "read-only root": limits["ReadonlyRootfs"] == planned["readOnlyRoot"],
        "user": container["Config"]["User"] == planned["user"],
        "networks": list(container["NetworkSettings"]["Networks"]) == [planned["network"]],
        "DNS": (limits["Dns"] or []) == planned["dns"],
        "memory limit": not memory or limits["Memory"] == int(memory[1]) * 2**20,
        "CPU limit": abs(limits["NanoCpus"] - planned["cpus"] * 1e9) < 1e3,
        "process limit": limits["PidsLimit"] == planned["pidsLimit"],
        "mounts": all(
            (source, mount["RW"]) in granted or f"{source}/".startswith(own_folders)
            for mount in mounts
            for source in [pinned.get(mount.get("Destination"), mount["Source"])]
        ),
        "pinned mounts": all(mount["Source"].startswith("/run/clawfleet-pins/") == brokered for mount in mounts),
    }
    differing = [what for what, found in sound.items() if not found]
    cause = f"Container {container['Name'].lstrip('/')} differs in: {', '.join(differing)}."
    fix = f"Run `docker rm --force {container['Id'][:12]}`. The agent's next turn makes a new one."
    return holds("hardening", "its running sandbox has the planned hardening and mounts", not differing, cause, fix)
