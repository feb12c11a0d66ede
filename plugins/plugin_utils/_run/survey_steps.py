"""The module calls that site.yml's roles would make on a host. A unit test holds the two together.

A step bears the name under which its task registers its result, if it does.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from ...module_utils._core.names import PLUGIN_ID
from ...module_utils._sandbox.image_recipe import SOURCES
from . import discovered
from .discovered import Data, Reports

ROLES = Path(__file__).parents[3] / "roles"
_OPENCLAW_FILES = ROLES / "openclaw/files"


def _step(module: str, **options: Any) -> Data:
    return {"module": module, "options": {name: value for name, value in options.items() if value is not None}}


def _options(settings: Data, prefix: str, *names: str) -> Data:
    return {name: settings[f"{prefix}_{name}"] for name in names}


def _packages(plan: Data) -> list[str]:
    names, settings = {"ca-certificates", "iproute2", "ufw"}, plan["settings"]
    if "vps" in plan:
        names |= {
            "openssh-server",
            "acl",
            "procps",
            *(["nftables"] if settings["shared_vps_egress"] == "public" else []),
        }
    if gateway := plan.get("gateway"):
        names |= {"nftables", "python3-docker", "python3-netaddr", "libatomic1", "openssh-client", "socat"}
        needs = {
            "openssl": gateway["link"]["peers"],
            "haproxy": any(peer["calls"] for peer in gateway["link"]["peers"]),
            "squid": gateway["proxies"],
            "mmdebstrap": settings["sandbox_image_bootstrap"],
            "debian-archive-keyring": settings["sandbox_image_bootstrap"],
        }
        names |= {name for name, needed in needs.items() if needed}
    return sorted(names)


def _of_every_host(plan: Data, host: str, reports: Reports) -> Data:
    settings = plan["settings"]
    tailscale = _options(settings, "tailscale", "tags", "login_server", "hostname", "ssh", "accept_dns", "timeout")
    ufw = _options(settings, "ufw", "allow", "cut_off", "ssh_from")
    return {
        "packages": _step("apt_packages", name=_packages(plan)),
        "tailscale_result": _step("tailscale_node", **tailscale, expect_tags="gateway" in plan),
        "ufw": _step("ufw_firewall", **ufw, rules=discovered.rules(plan, host, reports), fleet=settings["fleet_name"]),
    }


def _of_vps(plan: Data, host: str, reports: Reports) -> Data:
    fleet, address = plan["settings"]["fleet_name"], reports(host, "tailscale_result")["address"]
    sshd = _options(plan["settings"], "shared_vps", "port", "workspace", "egress", "memory_mb", "processes", "disk_mb")
    accounts = discovered.accounts(plan, host, reports)
    return {
        "shared_vps_sshd_result": _step("vps_sshd", **sshd, address=address, fleet=fleet),
        "shared_vps_accounts_result": _step("vps_account", accounts=accounts, exclusive=True, fleet=fleet),
    }


def _of_network(plan: Data, host: str, reports: Reports) -> Data:
    gateway, settings = plan["gateway"], plan["settings"]
    ours = {"fleet": settings["fleet_name"]}
    return {
        **({"gateway_link_key_result": _step("gateway_link")} if gateway["link"]["peers"] else {}),
        "fence": _step(
            "sandbox_fence",
            openings=gateway["openings"],
            names=gateway["interfaces"],
            proxy=bool(gateway["proxies"]),
            link=discovered.fence_link(plan, host, reports),
            **ours,
        ),
        "link": _step(
            "gateway_link",
            peers=discovered.peers(plan, host, reports),
            address=reports(host, "tailscale_result")["address"],
            port=settings["fleet_link_port"],
            gateway_port=gateway["config"]["gateway"]["port"],
            fenced=True,
            **ours,
        ),
        "docker_networks_result": _step(
            "sandbox_network",
            networks=gateway["networks"],
            pool=settings["docker_network_pool"],
            exclusive=True,
            **ours,
        ),
        "socat_bridges_result": _step(
            "socat_bridge",
            bridges=discovered.bridges(plan, host, reports),
            adopt=False,
            exclusive=True,
            fenced=True,
            **ours,
        ),
        "sandbox_egress_result": _step(
            "sandbox_egress",
            agents=discovered.proxies(plan, host, reports),
            port=settings["fleet_egress_port"],
            deny=gateway["own_addresses"],
            exclusive=True,
            **ours,
        ),
    }


def _of_sandboxes(plan: Data, host: str, reports: Reports) -> Data:
    gateway, settings = plan["gateway"], plan["settings"]
    user = settings["openclaw_user"]
    image = _options(settings, "sandbox_image", *SOURCES)
    return {
        "docker": _step("docker_engine"),
        "sandbox_image_result": _step(
            "sandbox_image", images=gateway["images"], **image, user=user, exclusive=True, fleet=settings["fleet_name"]
        ),
        "openclaw_agents_ssh_result": _step(
            "sandbox_ssh", agents=discovered.ssh(plan, host, reports), user=user, exclusive=True
        ),
        "workspaces": _step("openclaw_workspace", workspaces=discovered.workspaces(plan, host, reports), user=user),
        "fleet_stale_result": _step("sandbox_container", sandboxes=gateway["sandboxes"], user=user, exclusive=True),
    }


def _plugins(config: Data, version: str) -> Data:
    enabled = [name for name, entry in config["plugins"]["entries"].items() if entry.get("enabled")]
    pins = json.loads((_OPENCLAW_FILES / version / "plugins.json").read_text(encoding="utf-8"))
    own = (_OPENCLAW_FILES / "plugin").iterdir() if PLUGIN_ID in enabled else ()
    return {
        # The role reads them with the file lookup, which trims.
        "plugin_files": {path.name: path.read_text(encoding="utf-8").rstrip() for path in own},
        "plugin_packages": [pins[name] for name in enabled if name in pins],
    }


def _of_openclaw(plan: Data, host: str, reports: Reports) -> Data:
    gateway, settings = plan["gateway"], plan["settings"]
    config, common = (
        discovered.config(plan, host, reports),
        _options(settings, "openclaw", "user", "adopt", "npm_registry"),
    )
    discord = _step(
        "discord_bot_info",
        bots=gateway["bots"],
        api_url=gateway["environment"].get("DISCORD_API_URL"),
        on_fault=settings["discord_check"],
    )
    return {
        **({"discord": discord} if gateway["bots"] and settings["discord_check"] != "skip" else {}),
        "openclaw_install_result": _step(
            "openclaw_install",
            **_options(settings, "openclaw", "version", "node_version", "node_url", "node_sha256", "uid", "home"),
            # Only an install reads them, and the lock file is large.
            manifests={"package.json": "", "package-lock.json": ""},
            activate=True,
            **common,
        ),
        "renames": _step("openclaw_rename", agents=gateway["renames"], user=settings["openclaw_user"]),
        "openclaw_gateway_result": _step(
            "openclaw_gateway",
            config=config,
            version=settings["openclaw_version"],
            environment=gateway["environment"],
            pair_tokens=gateway["link"]["pair_tokens"],
            **_plugins(config, settings["openclaw_version"]),
            fenced=True,
            timeout=settings["openclaw_timeout"],
            fleet=settings["fleet_name"],
            **common,
        ),
    }


def all_steps(plan: Data, host: str, reports: Reports) -> Data:
    parts = [_of_every_host, *([_of_vps] if "vps" in plan else [])]
    parts += [_of_network, _of_sandboxes, _of_openclaw] if "gateway" in plan else []
    return {name: step for part in parts for name, step in part(plan, host, reports).items()}
