"""The one description of site.yml's work.

The survey evaluates these steps, and `make generate` writes the roles' tasks and the playbook's lists from them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from ansible.module_utils.parsing.convert_bool import boolean

from ...module_utils._sandbox.image_recipe import SOURCES
from .._plan.features.control_ui import is_served
from .._plan.types import HostPlan
from . import discovered, mcp_servers
from .alert_step import ALERTS
from .backup_step import BACKUPS
from .discovered import SURVEY, Reports
from .file_contents import file_contents
from .plugin_files import has_plugin, plugin_files, plugin_packages
from .step import (
    ALWAYS_TAG,
    VPS_TAG,
    Elsewhere,
    Lookup,
    Own,
    Planned,
    Scene,
    Setting,
    Step,
    Unsurveyed,
    Variable,
    value_of,
)

_FLEET, _USER = Setting("fleet_name"), Setting("openclaw_user")
_PATHS = "an agent's talks_to"
_WAYS_OUT = "an agent's vps, gateway_bridge or sandbox.egress"
_NOTHING = "nothing, as a fleet always has this"


def _settings(prefix: str, *names: str) -> dict[str, Setting]:
    return {name: Setting(f"{prefix}_{name}") for name in names}


def _found(fill_in: Callable[[HostPlan, str, Reports], object]) -> Callable[[Scene], object]:
    return lambda at: fill_in(at.plan, at.host, at.reports)


def _always(_at: Scene) -> bool:
    return True


def _on_gateway(at: Scene) -> bool:
    return "gateway" in at.plan


def _on_vps(at: Scene) -> bool:
    return "vps" in at.plan


def _tailnet_address(at: Scene) -> object:
    return at.reports(at.host, "tailscale_result").get("address")


def _gateway_surveyed(at: Scene, key: str, otherwise: object = None) -> object:
    return at.reports(at.host, SURVEY).get("steps", {}).get(GATEWAY.register, {}).get(key, otherwise)


def _needed_contents(at: Scene) -> object:
    surveyed = at.reports(at.host, SURVEY).get("steps", {}).get(WORKSPACES.register, {})
    return {} if at.only_looks else file_contents(at.gateway, surveyed.get("needed"))


def _peers(plan: HostPlan) -> Iterable[str]:
    return (peer["name"] for peer in plan["gateway"]["link"]["peers"])


def _servers(plan: HostPlan) -> Iterable[str]:
    return (item["vps_host"] for item in plan["gateway"]["ssh"] if "vps_host" in item)


def _clients(plan: HostPlan) -> Iterable[str]:
    return (account["gateway"] for account in plan["vps"]["accounts"] if "gateway" in account)


_LINKED = ("tailscale", "link_key", Elsewhere("tailscale", _peers), Elsewhere("link_key", _peers))


def _pruned_later(role: str) -> Planned:
    """A look changes nothing, so one call can show what is made and what would be removed later, each once."""
    return Planned(f"__{role}_exclusive", lambda at: at.only_looks, alone=False)


def _gateway_file(key: str, source: Callable[[Scene], object]) -> Planned:
    return Planned(f"__openclaw_{key}", source, alone=f"{{{{ __openclaw_files['{key}'] }}}}")


def _pruning(step: Step, title: str, *unlisted: str) -> Step:
    return replace(
        step,
        name=f"old_{step.name}",
        title=title,
        options={**step.options, "exclusive": True},
        applies=lambda at: _on_gateway(at) and not at.only_looks,
        result=None,
        when=" or ".join(f"{step.register}['{key}'] | length > 0" for key in unlisted),
        goes_with=step.name,
    )


def _engine_packages(lookup: Lookup) -> list[str]:
    seen = lookup("common_host")
    with_own_cli = seen["distribution"] == "debian" and seen["release"] != "bookworm"
    engine = ["docker.io", "apparmor", *(["docker-cli"] if with_own_cli else [])]
    return ["python3-docker", *([] if "dockerd" in seen["programs"] else engine)]


def _link_packages(lookup: Lookup) -> list[str]:
    peers = lookup("gateway_link_peers")
    return [*(["openssl"] if peers else []), *(["haproxy"] if any(peer.get("calls") for peer in peers) else [])]


def _has_credentials(proxies: Iterable[Mapping[str, object]]) -> bool:
    return any(proxy.get("credentials") for proxy in proxies)


def _proxy_packages(lookup: Lookup) -> list[str]:
    agents = lookup("sandbox_egress_agents")
    more = ["haproxy", "openssl", "ca-certificates"] if _has_credentials(agents) else []
    return ["squid", "iproute2", *more] if agents else []


def _all_packages(at: Scene) -> list[str]:
    def lookup(name: str) -> object:
        return at.seen if name == "common_host" else value_of(VARIABLES[name], at)

    steps = (step for step in STEPS.values() if step.applies(at) and at.selects(step.tag))
    return sorted({name for step in steps for name in step.packages(lookup)})


PACKAGES = Step(
    "packages",
    "Install missing packages",
    "common",
    "apt_packages",
    {
        "name": Planned("common_packages", _all_packages),
        "lock_timeout": Own("common_lock_timeout", Setting("fleet_apt_lock_timeout")),
    },
    _always,
    tag=ALWAYS_TAG,
    keeps="packages",
)
DISCORD = Step(
    "discord",
    "Ask Discord whether the bots can work",
    None,
    "discord_bot_info",
    {
        "bots": Planned("__fleet_discord_bots", lambda at: at.gateway["preflight"].get("discord_bot_info", [])),
        "tokens": Unsurveyed("{{ __fleet_bot_tokens }}"),
        "api_url": Planned("__fleet_discord_url", lambda at: at.gateway["environment"].get("DISCORD_API_URL")),
        "on_fault": Planned("__fleet_discord_check", lambda at: at.plan["settings"]["discord_check"]),
    },
    lambda at: _on_gateway(at) and at.gateway["preflight"].get("discord_bot_info"),
)
BOTS = Step(
    "bots",
    "Ask the chat services whether the bots can work",
    None,
    "bot_info",
    {
        "checks": Planned("__fleet_bot_checks", lambda at: at.gateway["preflight"].get("bot_info", [])),
        "tokens": Unsurveyed("{{ __fleet_bot_tokens }}"),
    },
    lambda at: _on_gateway(at) and at.gateway["preflight"].get("bot_info"),
)
TAILSCALE = Step(
    "tailscale",
    "Keep the host on its tailnet",
    "tailscale",
    "tailscale_node",
    {
        "auth_key": Unsurveyed("{{ tailscale_auth_key | default(omit, true) }}"),
        **_settings("tailscale", "tags", "login_server", "hostname", "ssh", "accept_dns", "timeout"),
        "expect_tags": Planned("tailscale_expect_tags", _on_gateway, "tailscale_tags"),
    },
    _always,
    tag=ALWAYS_TAG,
    packages=lambda _: ["ca-certificates", "iproute2"],
    keeps="Tailscale",
    result="tailscale_result",
    tasks_from="join",
)
FIREWALL = Step(
    "firewall",
    "Deny all but the derived rules",
    "ufw",
    "ufw_firewall",
    {
        "rules": Planned("ufw_rules", _found(discovered.rules), "ufw_allow, as in [8443/tcp]"),
        **_settings("ufw", "allow", "cut_off", "ssh_from"),
        "fleet": Own("ufw_fleet", _FLEET),
    },
    _on_gateway,
    needs=("tailscale", "networks"),
    packages=lambda _: ["ufw", "iproute2"],
    keeps="firewall rules",
    for_each_agent=True,
    result="__ufw_firewall_result",
)
VPS_FIREWALL = replace(
    FIREWALL, name="vps_firewall", applies=lambda at: not _on_gateway(at), tag=VPS_TAG, tasks_from="steps/firewall"
)
SSHD = Step(
    "sshd",
    "Run the agents' sshd and the shared folder",
    "shared_vps",
    "vps_sshd",
    {
        "address": Planned(
            "__shared_vps_address", _tailnet_address, alone="{{ tailscale_result['address'] | default(none) }}"
        ),
        **_settings("shared_vps", "port", "workspace", "egress", "memory_mb", "processes", "disk_mb"),
        "fleet": Own("shared_vps_fleet", _FLEET),
    },
    _on_vps,
    tag=VPS_TAG,
    needs=("tailscale",),
    packages=lambda lookup: [
        *("openssh-server", "acl", "procps", "iproute2"),
        *(["nftables"] if lookup("shared_vps_egress") == "public" else []),
    ],
    keeps="the agents' sshd or shared folder",
    result="shared_vps_sshd_result",
)
LINK_KEY = Step(
    "link_key",
    "Make the key that links this gateway to others",
    "gateway_link",
    "gateway_link",
    {},
    lambda at: _on_gateway(at) and at.gateway["link"]["peers"],
    packages=lambda _: ["openssl"],
    keeps="the link to other gateways",
    result="gateway_link_key_result",
)
FENCE = Step(
    "fence",
    "Keep each sandbox to its own bridges",
    "ufw",
    "sandbox_fence",
    {
        "openings": Planned("ufw_fence_openings", lambda at: at.gateway["openings"], _WAYS_OUT),
        "names": Planned("ufw_fence_names", lambda at: at.gateway["interfaces"], _WAYS_OUT),
        "proxy": Planned("ufw_fence_proxy", lambda at: bool(at.gateway["proxies"]), _WAYS_OUT),
        "credentials": Planned(
            "ufw_fence_credentials",
            lambda at: _has_credentials(at.gateway["proxies"]),
            "an agent's sandbox.credentials",
        ),
        "link": Planned("ufw_fence_link", _found(discovered.fence_link), _PATHS),
        "fleet": Own("ufw_fleet", _FLEET),
    },
    _on_gateway,
    needs=_LINKED,
    packages=lambda _: ["nftables"],
    keeps="the fence",
    for_each_agent=True,
)
LINK = Step(
    "link",
    "Link this gateway to the others",
    "gateway_link",
    "gateway_link",
    {
        "peers": Planned("gateway_link_peers", _found(discovered.peers), _PATHS),
        "address": Planned("gateway_link_address", _tailnet_address, "nothing, as Tailscale gives the address"),
        "port": Planned("gateway_link_port", lambda at: at.plan["settings"]["fleet_link_port"], "fleet_link_port"),
        "gateway_port": Planned(
            "gateway_link_gateway_port", lambda at: at.gateway["config"]["gateway"]["port"], "openclaw_port"
        ),
        "fenced": Planned("gateway_link_fenced", _always, _NOTHING),
        "fleet": Own("gateway_link_fleet", _FLEET),
    },
    _on_gateway,
    needs=_LINKED,
    packages=_link_packages,
    keeps="the link to other gateways",
    when="gateway_link_peers | length > 0 or common_host['link'] is not none",
)
ENGINE = Step(
    "engine", "Run the engine", "docker", "docker_engine", {}, _on_gateway, packages=_engine_packages, keeps="Docker"
)
NETWORKS = Step(
    "networks",
    "Give each agent a network",
    "docker",
    "sandbox_network",
    {
        "networks": Planned("docker_agent_networks", lambda at: at.gateway["networks"], _WAYS_OUT),
        "pool": Setting("docker_network_pool"),
        "fleet": Own("docker_fleet", _FLEET),
        "exclusive": _pruned_later("docker"),
    },
    _on_gateway,
    needs=("engine",),
    packages=lambda _: ["python3-docker", "python3-netaddr", "iproute2"],
    keeps="network",
    for_each_agent=True,
    result="docker_networks_result",
)
INSTALL = Step(
    "install",
    "Install Node and OpenClaw (a first install takes minutes)",
    "openclaw",
    "openclaw_install",
    {
        **_settings("openclaw", "version", "node_version", "node_url", "node_sha256", "npm_registry"),
        **_settings("openclaw", "user", "uid", "home", "adopt", "docker"),
        "manifests": Unsurveyed(
            "{{ lookup('clawfleet.sandbox.locked_manifests', openclaw_version) }}",
            {"package.json": "", "package-lock.json": ""},
        ),
        "lock_digest": _gateway_file("lock_digest", lambda at: at.gateway["lock_digest"]),
        "activate": Own("__openclaw_activate", True),
    },
    _on_gateway,
    # The gateway's user joins or leaves Docker's group.
    needs=("engine",),
    packages=lambda _: ["ca-certificates", "iproute2", "libatomic1"],
    keeps="OpenClaw's install",
    result="openclaw_install_result",
)
IMAGES = Step(
    "images",
    "Build the images (a first build takes minutes)",
    "sandbox_image",
    "sandbox_image",
    {
        "images": Planned("sandbox_image_list", lambda at: at.gateway["images"], "an agent's sandbox.packages"),
        **_settings("sandbox_image", *SOURCES),
        "user": Own("sandbox_image_user", _USER),
        "fleet": Own("sandbox_image_fleet", _FLEET),
        "exclusive": _pruned_later("sandbox_image"),
    },
    _on_gateway,
    needs=("engine", "install"),
    packages=lambda lookup: [
        "python3-docker",
        *(["mmdebstrap", "debian-archive-keyring"] if boolean(lookup("sandbox_image_bootstrap")) else []),
    ],
    keeps="image",
    for_each_agent=True,
    result="sandbox_image_result",
)
RENAMES = Step(
    "renames",
    "Move what renamed agents had",
    None,
    "openclaw_rename",
    {"agents": Planned("__fleet_renames", lambda at: at.gateway["renames"]), "user": _USER},
    lambda at: _on_gateway(at) and at.gateway["renames"],
    needs=("install",),
    keeps="files",
    for_each_agent=True,
)
KEYS = Step(
    "keys",
    "Give each agent its key for the VPS",
    "openclaw_agents",
    "sandbox_ssh",
    {
        "agents": Planned("openclaw_agents_ssh", _found(discovered.ssh), "an agent's vps"),
        "user": Own("openclaw_agents_user", _USER),
        "exclusive": _pruned_later("openclaw_agents"),
    },
    _on_gateway,
    needs=("networks", "install", "renames", Elsewhere("sshd", _servers)),
    packages=lambda _: ["openssh-client"],
    keeps="login to the VPS",
    for_each_agent=True,
    result="openclaw_agents_ssh_result",
)
WORKSPACES = Step(
    "workspaces",
    "Prepare the workspaces",
    "openclaw_agents",
    "openclaw_workspace",
    {
        "workspaces": Planned("openclaw_agents_workspaces", _found(discovered.workspaces), "an agent's workspace"),
        "contents": Planned("__openclaw_agents_contents", _needed_contents, alone={}),
        "user": Own("openclaw_agents_user", _USER),
    },
    _on_gateway,
    needs=("networks", "install", "images", "renames"),
    keeps="workspace",
    for_each_agent=True,
    when="openclaw_agents_workspaces | length > 0",
)


GATEWAY = Step(
    "gateway",
    "Validate the config and run the gateway on it",
    "openclaw",
    "openclaw_gateway",
    {
        "config": _gateway_file("config", _found(discovered.config)),
        "environment": _gateway_file("environment", lambda at: at.gateway["environment"]),
        "plugin_files": _gateway_file("plugin_files", lambda at: plugin_files(at.gateway["config"])),
        "plugin_packages": _gateway_file("plugin_packages", lambda at: plugin_packages(at.gateway["plugins"])),
        "secrets": Unsurveyed("{{ __openclaw_secret_values }}"),
        "withheld": Planned("__openclaw_withheld", lambda at: mcp_servers.withheld(at.gateway), alone=[]),
        "pair_tokens": Planned("__openclaw_pair_tokens", lambda at: at.gateway["link"]["pair_tokens"], alone={}),
        "logins": Planned("__openclaw_logins", lambda at: at.gateway["logins"], alone={}),
        **_settings("openclaw", "npm_registry", "user", "adopt", "adopt_accounts", "version", "timeout", "docker"),
        "fenced": Planned("openclaw_fenced", _always, _NOTHING),
        "fleet": Own("openclaw_fleet", _FLEET),
        "accepted": Planned("__openclaw_accepted", lambda at: _gateway_surveyed(at, "accepted")),
    },
    _on_gateway,
    needs=("install", "networks", "renames", "link", "workspaces"),
    keeps="the gateway's files",
    result="openclaw_gateway_result",
)
JOBS = Step(
    "jobs",
    "Schedule the agents' jobs",
    None,
    "openclaw_jobs",
    {
        "jobs": Planned("__fleet_jobs", lambda at: at.gateway["jobs"]),
        "reminding": Planned("__fleet_reminding", lambda at: at.gateway["reminding"]),
        "user": _USER,
    },
    lambda at: _on_gateway(at) and has_plugin(at.gateway["config"]),
    needs=("gateway",),
    keeps="jobs",
    for_each_agent=True,
)
# Only our plugin can remove them, and OpenClaw would run those of an agent named main as its own, unsandboxed one.
LAST_JOBS = replace(
    JOBS,
    name="last_jobs",
    title="Remove the jobs of a gateway that loses our plugin",
    applies=lambda at: _on_gateway(at) and not has_plugin(at.gateway["config"]),
    needs=(),
)
SANDBOXES = Step(
    "sandboxes",
    "Remove stale sandboxes",
    None,
    "sandbox_container",
    {
        "sandboxes": Planned("__fleet_sandboxes", lambda at: at.gateway["sandboxes"]),
        "user": _USER,
        "docker": Setting("openclaw_docker"),
        "exclusive": True,
    },
    _on_gateway,
    # Until the gateway has its new config, it may start a sandbox on the old one.
    needs=("gateway", "images", "keys"),
    keeps="sandbox",
    for_each_agent=True,
    result="fleet_stale_result",
)
BRIDGES = Step(
    "bridges",
    "Run the bridges",
    "socat_bridges",
    "socat_bridge",
    {
        "bridges": Planned(
            "socat_bridges_list",
            # Under --check a bare VPS has no address yet, and its bridge must still show as a change.
            lambda at: discovered.bridges(at.plan, at.host, at.reports, placeholder=at.check_mode),
            "an agent's vps or gateway_bridge",
            read_as="__socat_bridges_on_docker0 if socat_bridges_list is none else socat_bridges_list",
        ),
        "exclusive": Planned("socat_bridges_exclusive", _always, _NOTHING),
        "fenced": Planned("socat_bridges_fenced", _always, _NOTHING),
        "adopt": Own("socat_bridges_adopt", False),
        "fleet": Own("socat_bridges_fleet", _FLEET),
    },
    _on_gateway,
    needs=("networks", "keys"),
    packages=lambda _: ["socat", "iproute2"],
    keeps="bridge",
    for_each_agent=True,
    result="socat_bridges_result",
)
PROXIES = Step(
    "proxies",
    "Run the agents' proxies",
    "sandbox_egress",
    "sandbox_egress",
    {
        "agents": Planned("sandbox_egress_agents", _found(discovered.proxies), "an agent's sandbox.egress"),
        "port": Planned(
            "sandbox_egress_port", lambda at: at.plan["settings"]["fleet_egress_port"], "fleet_egress_port"
        ),
        "deny": Planned("sandbox_egress_deny", lambda at: at.gateway["own_addresses"], "an agent's sandbox.egress"),
        "deny_nat": Planned(
            "sandbox_egress_deny_nat", lambda at: at.plan["settings"]["fleet_egress_deny_nat"], "fleet_egress_deny_nat"
        ),
        "secrets": Unsurveyed("{{ __fleet_credential_secrets | default(sandbox_egress_secrets) }}"),
        "exclusive": True,
        "fleet": Own("sandbox_egress_fleet", _FLEET),
    },
    _on_gateway,
    # A proxy refuses the host's own addresses, of which the tailnet's is one.
    needs=("networks", "tailscale"),
    packages=_proxy_packages,
    keeps="proxy",
    for_each_agent=True,
    result="sandbox_egress_result",
    when="sandbox_egress_agents | length > 0 or common_host['proxies'] | length > 0",
)
MCP = Step(
    "mcp",
    "Offer the agents' MCP servers",
    None,
    "sandbox_mcp",
    {
        "servers": Planned("__fleet_mcp_servers", _found(mcp_servers.servers)),
        "secrets": Unsurveyed("{{ {} | clawfleet.sandbox.secret_values(openclaw_secrets | default({}), none) }}"),
        "user": _USER,
        "exclusive": True,
        "fleet": _FLEET,
    },
    _on_gateway,
    needs=("networks", "install", "images"),
    keeps="MCP server",
    for_each_agent=True,
)
CONTROL_UI = Step(
    "control_ui",
    "Serve the Control UI on the tailnet, or stop serving it",
    None,
    "control_ui",
    {
        "state": Planned("__fleet_control_ui", lambda at: "present" if is_served(at.plan["settings"]) else "absent"),
        "gateway_port": Planned("__fleet_gateway_port", lambda at: at.gateway["config"]["gateway"]["port"]),
        "fleet": _FLEET,
    },
    _on_gateway,
    needs=("tailscale",),
    packages=lambda lookup: ["haproxy"] if lookup("__fleet_control_ui") == "present" else [],
    keeps="the Control UI's route",
    result="fleet_control_ui_result",
)
ACCOUNTS = Step(
    "accounts",
    "Give each agent an account",
    "shared_vps",
    "vps_account",
    {
        "accounts": Planned("shared_vps_accounts", _found(discovered.accounts), "an agent's vps, or shared_vps_guests"),
        "exclusive": Planned("shared_vps_exclusive", _always, _NOTHING),
        "fleet": Own("shared_vps_fleet", _FLEET),
    },
    _on_vps,
    tag=VPS_TAG,
    needs=("sshd", Elsewhere("tailscale", _clients), Elsewhere("keys", _clients)),
    keeps="accounts",
    result="shared_vps_accounts_result",
)
CONFIG_TRIAL = replace(
    GATEWAY,
    name="config_trial",
    title="Validate the config, changing nothing",
    options={key: value for key, value in GATEWAY.options.items() if key not in ("timeout", "fenced", "accepted")},
    # Only an installed OpenClaw can judge, and the survey may have had its verdict already.
    applies=lambda at: _on_gateway(at) and at.seen["user"] and _gateway_surveyed(at, "error", "not surveyed"),
    result=None,
    goes_with="gateway",
    trial=True,
)
# On a new gateway this is the first chance, and building the images takes minutes.
FIRST_CONFIG_TRIAL = replace(
    CONFIG_TRIAL,
    name="first_config_trial",
    applies=lambda at: _on_gateway(at) and not at.seen["user"] and not at.gateway["config_checked"],
    tasks_from="steps/config_trial",
)
RENAMES_TRIAL = replace(
    RENAMES, name="renames_trial", title="Try the renames out before anything changes", goes_with="renames", trial=True
)

# Each phase is a list in playbooks/steps, in this order on every host.
PHASES = {
    "prepare": (DISCORD, BOTS, CONFIG_TRIAL, RENAMES_TRIAL, PACKAGES, TAILSCALE, VPS_FIREWALL, SSHD, LINK_KEY),
    "build": (
        # The fence comes before any network or image that a sandbox could start from.
        *(FENCE, LINK, ENGINE, NETWORKS, FIREWALL, INSTALL, FIRST_CONFIG_TRIAL),
        *(IMAGES, RENAMES, KEYS, WORKSPACES, LAST_JOBS, GATEWAY),
        # Only now has the gateway stopped using old sandboxes, keys and networks.
        *(SANDBOXES, BRIDGES, PROXIES, MCP),
        JOBS,
        _pruning(KEYS, "Remove the keys of agents that are gone, and forget unused VPSs", "unlisted", "unlisted_vps"),
        _pruning(NETWORKS, "Remove the networks of agents that are gone", "unlisted"),
        _pruning(IMAGES, "Remove the images that no agent has any more", "unlisted"),
        # Last, so that a tailnet that is not ready for it holds nothing else up.
        CONTROL_UI,
    ),
    "admit": (ACCOUNTS, BACKUPS, ALERTS),
}
STEPS = {step.name: step for phase in PHASES.values() for step in phase}


def variables_of(steps: Iterable[Step]) -> dict[str, Variable]:
    options = [option for step in steps for option in step.options.values()]
    return {option.name: option for option in options if isinstance(option, Variable)}


# The tasks that install Tailscale read the last two.
VARIABLES = variables_of(STEPS.values()) | {
    name: Setting(name)
    for name in ("fleet_name", "fleet_apt_lock_timeout", "tailscale_apt_url", "tailscale_apt_key_fingerprint")
}
