"""Try what each agent's sandbox can reach, and compare it with the plan."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace

from .._core.errors import HostError
from .._core.installed import installed
from .._gateway.cli import OpenClaw
from .._system.accounts import find_group
from .._system.cgroups import can_limit_memory
from .._system.files import json_object, read_text
from .._system.host import Account, Host, find_account
from .._system.module import Params
from .._system.network import first_ipv4, interface_addresses
from .._verify import attempts, broker, credentials, rules, running
from .._verify.attempts import Attempt, Target
from .._verify.budget import budget_checks
from .._verify.checks import Check, holds
from .._verify.control_ui import control_ui_checks
from .._verify.mcp import mcp_checks
from .._verify.probe import canary, probe
from .._verify.tools import credential, tool_checks
from .._verify.ufw import ufw_checks
from .._verify.vps import session_checks

# Trying every neighbour from every sandbox would grow with the square of the agents.
MAX_NEIGHBOURS = 3
MAX_DENIED = 20
ARGUMENT_SPEC: Params = {
    "vps": {"type": "dict"},
    "config": {"type": "dict"},
    "agents": {"type": "list", "elements": "dict", "default": []},
    "openings": {"type": "list", "elements": "dict", "default": []},
    "callers": {"type": "list", "elements": "str"},
    "targets": {"type": "list", "elements": "dict", "default": []},
    "broker": {"type": "bool", "default": False},
    "audit": {"type": "bool", "default": False},
    "user": {"type": "str", "default": "openclaw"},
}


def _merged(config: Params, agent: str, part: str) -> Params:
    general, own = (rules.at(config, f"agents.{at}.sandbox.{part}") or {} for at in ("defaults", f"entries.{agent}"))
    binds = {"binds": [*general.get("binds", []), *own.get("binds", [])]} if "binds" in general | own else {}
    return {**general, **own, **binds}


def docker_settings(config: Params, agent: Params) -> Params:
    """A browser has its agent's, but for these three."""
    browser = _merged(config, agent["name"], "browser") if agent.get("is_browser") else {}
    own: Params = {key: browser[key] for key in ("image", "network", "binds") if key in browser}
    return {**_merged(config, agent["name"], "docker"), **own}


def _browser(agent: Params) -> Params:
    return {**agent, "is_browser": True, "interface": agent["browser_interface"], "vps": None, "gateway_port": None}


def _has_proxy(agent: Params) -> bool:
    return bool(agent["egress"] or ("credentials" in agent and not agent.get("is_browser")))


def _keyless(found: str | None) -> list[Check]:
    return [holds("hardening", "it does not see the agent's SSH key", found is None, "It has the sandbox's mounts.")]


@dataclass(frozen=True)
class Gateway:
    host: Host
    params: Params
    user: Account
    live: Params
    addresses: dict[str, str]
    containers: list[Params]
    tcp_canary: int
    udp_canary: int

    def canaries(self, agent: Params) -> list[Target]:
        own, found = agent["interface"] or "", []
        neighbours = sorted(
            (name for name in self.addresses if name.startswith("claw-") and name != own), key=lambda name: name < own
        )
        others = [name for name in self.addresses if not name.startswith(("claw-", "br-", "lo"))]
        for name in [*([own] if own in self.addresses else []), *others[:4], *neighbours[:MAX_NEIGHBOURS]]:
            area = "neighbours" if name in neighbours else "tailnet" if name == "tailscale0" else "host"
            found.append(Target(area, f"a service on the gateway's {name}", self.addresses[name], self.tcp_canary))
        return found

    def attempts(self, agent: Params, stack: ExitStack) -> list[Attempt]:
        address, canaries = self.addresses.get(agent["interface"]), self.canaries(agent)
        targets = canaries + [Target(**target) for target in self.params["targets"]]
        planned = docker_settings(self.params["config"], agent)
        unprivileged = planned["capDrop"] == ["ALL"] and str(planned["user"]).partition(":")[0] not in ("0", "root")
        found = [Attempt(["read", "/proc/self/status"], lambda status: [rules.status_check(status)])] * unprivileged
        if agent.get("is_browser"):
            found.append(Attempt(["read", "/opt/agent-ssh/config"], _keyless))
        if address:
            targets.append(Target("host", "UDP to the gateway", address, self.udp_canary, udp=True))
            targets.append(
                Target("host", "a service on its own network", address, stack.enter_context(canary(address)))
            )
            if agent["gateway_port"]:
                found.append(attempts.to_gateway(self.host, agent, address, agent["gateway_port"]))
            if _has_proxy(agent):
                loopback = Target("host", "the gateway's loopback", "localhost", self.tcp_canary)
                found += attempts.through_proxy(self.host, agent, address, [loopback, *canaries[:3]])
        return [*(attempts.to_vps(self.host, agent) if agent["vps"] else []), *found, *map(attempts.closed, targets)]

    def containers_of(self, agent: Params) -> list[Params]:
        shared = rules.at(self.params["config"], f"agents.entries.{agent['name']}.sandbox.scope") == "shared"
        session = "shared" if shared else f"agent:{agent['name']}:"
        return [
            one
            for one in self.containers
            if one["Config"]["Labels"]["openclaw.sessionKey"].startswith(session)
            and ("openclaw.sandboxBrowser" in one["Config"]["Labels"]) == agent.get("is_browser", False)
        ]

    def container_checks(self, agent: Params) -> list[Check]:
        state, planned = f"{self.user.home}/.openclaw", docker_settings(self.params["config"], agent)
        own_folders: tuple[str, ...] = (f"{agent['workspace']}/", f"{state}/sandbox", f"{state}/media/")
        own_folders += (f"{state}/attachments/subagents/{agent['name']}/",)
        brokered = self.params["broker"]
        if not can_limit_memory():
            planned["memory"] = None
        return [
            rules.container_check(one, planned, own_folders, brokered=brokered) for one in self.containers_of(agent)
        ]

    def broker_checks(self, agent: Params) -> list[Check]:
        config, name = self.params["config"], agent["name"]
        general, own = (rules.at(config, f"agents.{at}.sandbox") or {} for at in ("defaults", f"entries.{name}"))
        root = {**general, **own}.get("workspaceRoot", "~/.openclaw/sandboxes")
        docker = docker_settings(config, agent)
        docker["ulimits"] = {**(rules.at(general, "docker.ulimits") or {}), **docker.get("ulimits", {})}
        return list(broker.Asker(self.host, self.user, name, docker).checks(re.sub("^~", self.user.home, root)))

    def static_checks(self, agent: Params) -> list[Check]:
        name, planned = agent["name"], docker_settings(self.params["config"], agent)
        checks = [rules.config_check(self.live, self.params["config"], name)]
        if agent["interface"]:
            shown = self.host.run(
                "docker", "network", "inspect", "--format={{.Internal}}", planned["network"], check=False
            )
            checks.append(
                holds("rules", "its network is internal", shown.stdout == "true\n", "It is gone, or was replaced.")
            )
        if _has_proxy(agent):
            squid = read_text(f"/etc/clawfleet/egress/{name}.conf") or ""
            checks.append(rules.proxy_check(squid, agent["egress"], has_credentials="credentials" in agent))
        return checks + self.container_checks(agent)

    def probe_checks(self, agent: Params, more: Iterable[Attempt] = ()) -> list[Check]:
        with ExitStack() as stack:
            tried = [*self.attempts(agent, stack), *more]
            try:
                answers = probe(self.host, docker_settings(self.live, agent), [one.way for one in tried])
                return [check for one, answer in zip(tried, answers, strict=True) for check in one.judge(answer)]
            except (HostError, KeyError) as error:
                return [holds("hardening", "its sandbox starts", False, f"Docker could not run it: {error}")]

    def browser_checks(self, browser: Params) -> list[Check]:
        network = docker_settings(self.params["config"], browser)["network"]
        shown = self.host.run("docker", "network", "inspect", "--format={{json .Options}}", network, check=False)
        fenced = rules.browser_network_check(shown.stdout, browser["interface"])
        # On any other network the probe would run unfenced.
        probed = self.probe_checks(browser) if fenced.verdict == "pass" else []
        checks = [*probed, fenced, *self.container_checks(browser)]
        return [replace(check, attempt=f"its browser: {check.attempt}") for check in checks]

    def verify(self, agent: Params) -> list[Check]:
        if not agent["has_sandbox"]:
            return [rules.config_check(self.live, self.params["config"], agent["name"])]
        browser = self.browser_checks(_browser(agent)) if agent.get("browser_interface") else []
        config = self.params["config"]
        servers = mcp_checks(self.host, config, agent["name"], docker_settings(config, agent))
        address = self.addresses.get(agent["interface"])
        held, more = credentials.checks_and_attempts(self.host, agent, address, self.user.home, config)
        asked = self.broker_checks(agent) if self.params["broker"] else []
        return [*self.probe_checks(agent, more), *self.static_checks(agent), *held, *browser, *servers, *asked]

    def installed_by(self, agent: Params) -> dict[str, list[str]]:
        diffs = (self.host.run("docker", "diff", one["Id"], check=False).stdout for one in self.containers_of(agent))
        return installed(path for diff in diffs for path in re.findall(r"^A (.*)", diff, re.MULTILINE))


def host_checks(gateway: Gateway) -> list[Check]:
    host, params, proxy_user = gateway.host, gateway.params, find_account("clawfleet-egress")
    table = host.run("nft", "list", "table", "inet", "clawfleet", check=False).stdout
    firewall = host.run("ufw", "status", "verbose", check=False).stdout
    at_boot = host.run("systemctl", "is-enabled", "clawfleet-fence", check=False).stdout == "enabled\n"
    docker = host.run("systemctl", "show", "--property=ExecStartPre", "docker").stdout
    images = (docker_settings(params["config"], one)["image"] for one in params["agents"] if one["has_sandbox"])
    squids = host.run("systemctl", "show", "--property=User", "clawfleet-egress-*").stdout.split()
    uid, gid = (
        proxy_user.uid if proxy_user else None,
        group.gr_gid if (group := find_group(credentials.GROUP)) else None,
    )
    return [
        *rules.fence_checks(table, params["openings"], uid, params["callers"], gid),
        holds(
            "rules", "ufw denies by default", re.search(r"(deny|reject) \(incoming\)", firewall), "ufw is off or open."
        ),
        holds(
            "rules", "proxies run as the fenced user", set(squids) <= {"User=clawfleet-egress"}, "A unit was edited."
        ),
        holds(
            "rules",
            "the fence is loaded at boot, and before Docker",
            at_boot and "/fence.nft" in docker,
            "A unit was disabled or edited.",
        ),
        rules.config_check(gateway.live, params["config"]),
        *control_ui_checks(host, params["config"]),
        *(broker.gateway_checks(host, gateway.user, next(images, None)) if params["broker"] else ()),
    ]


def denied_domains(host: Host, agents: list[Params]) -> list[Params]:
    found = []
    for agent in (agent["name"] for agent in agents if _has_proxy(agent)):
        recent = ("--since=-7d", "--lines=5000", "--output=cat", f"--unit=clawfleet-egress-{agent}.service")
        log = host.run("journalctl", "--no-pager", *recent).stdout
        counts = Counter(
            re.findall(
                r" ([\w.-]{1,190}\.[a-z][\w-]{0,62}):(\d{1,5}) \S+ ERR_NOT_ON_YOUR_EGRESS_LIST$", log, re.M | re.A
            )
        )
        common = counts.most_common(MAX_DENIED)
        found += [{"agent": agent, "domain": domain, "port": int(port), "count": n} for (domain, port), n in common]
    return found


def verify_gateway(host: Host, params: Params) -> Params:
    user = host.account(params["user"])
    listed = host.run(
        "docker", "ps", "--all", "--quiet", "--filter=label=openclaw.sessionKey", "--filter=name=^/clawfleet-"
    ).stdout.split()
    containers = json.loads(host.run("docker", "inspect", *listed, check=False).stdout) if listed else []
    addresses = {name: address for name, found in interface_addresses(host).items() if (address := first_ipv4(found))}
    live = json_object(read_text(f"{user.home}/.openclaw/openclaw.json"))
    with canary("") as tcp, canary("", udp=True) as udp, ThreadPoolExecutor(4) as pool:
        installs = pool.submit(running.install_checks, host)
        gateway = Gateway(host, params, user, live, addresses, containers, tcp, udp)
        by_agent = dict(
            zip((agent["name"] for agent in params["agents"]), pool.map(gateway.verify, params["agents"]), strict=True)
        )
    secret = credential(live)
    # One at a time: the gateway works each answer out on the thread that its agents share.
    for agent, checks in by_agent.items():
        checks.extend(tool_checks(params["config"], secret, agent))
        checks.extend(budget_checks(params["config"], secret, agent))
    found = {None: host_checks(gateway), **by_agent}
    found[None] += installs.result()
    for name, check in running.running_checks(host, params["config"], list(by_agent)):
        found.setdefault(name, []).append(check)
    result: Params = {
        "checks": [{"agent": agent, **asdict(check)} for agent, checks in found.items() for check in checks],
        "denied": denied_domains(host, params["agents"]),
        "installed": {one["name"]: gateway.installed_by(one) for one in params["agents"] if one.get("lists_installs")},
    }
    if params["audit"]:
        result["audit"] = json_object(OpenClaw(host, user).run("security", "audit", "--json", check=False).stdout)
    return result


def apply(host: Host, params: Params) -> Params:
    result = verify_gateway(host, params) if params["config"] else {"checks": [], "denied": []}
    if params["vps"]:
        unit = host.run("systemctl", "cat", "clawfleet-sshd@.service", check=False).stdout
        timer_runs = not host.run("systemctl", "is-active", "clawfleet-disk.timer", check=False).returncode
        checks = rules.vps_checks(unit, timer_runs, params["vps"]) + session_checks(host)
        result["checks"] += [{"agent": None, **asdict(check)} for check in checks]
    if params["config"] or params["vps"]:
        checks = ufw_checks(host) + rules.kernel_checks(limits_memory=can_limit_memory())
        result["checks"] += [{"agent": None, **asdict(check)} for check in checks]
    return result
