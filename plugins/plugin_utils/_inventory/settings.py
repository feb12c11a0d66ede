"""Every inventory variable, with its reader and its default."""

from __future__ import annotations

from typing import Any

from ...module_utils._core import names
from ...module_utils._core.errors import HostError
from ...module_utils._core.npm_names import NPM_SPEC, NPM_TAG
from ...module_utils._core.releases import OLDEST, RELEASE, TESTED, is_newer
from ...module_utils._core.subnets import DEFAULT_POOL
from ...module_utils._sandbox.image_recipe import DEFAULT_BASE, DEFAULT_SUITE
from ...module_utils._system.ufw_policy import parse_service
from .._channels.registry import CHANNELS
from . import readers as r
from .agent_schema import agent, model, path, port, public_key, sandbox
from .alert_schema import alerts
from .backup_schema import backups
from .budget_schema import budget
from .locks import LOCK_PLAYBOOK
from .problems import Place
from .provider_schema import provider
from .tailnet_schema import TAILNET
from .tool_schema import gateway_tools
from .web_schema import WEB

MAX_AGENTS = 200
_BATCH = names.Form(r"[1-9]\d{0,5}|([1-9]\d?|100)%", "a number of gateways, or a share such as 25%")
_high_port = r.number(1024, 65535)


def _service(value: Any, place: Place) -> str | None:
    try:
        parse_service(value)
    except HostError:
        place.refuse("is not a port", "Write it like 443/tcp, 53/udp or 60000:61000/udp.")
        return None
    return str(value)


def _refresh(value: Any, place: Place) -> Any:
    if value is True or str(value).lower() in ("true", "yes"):
        place.refuse("cannot say when to rebuild", "Set it to today's date, and change that for each refresh.")
        return None
    return None if value is False else r.formed(names.LABEL)(value, place)


def _release(value: Any, place: Place) -> str | None:
    if NPM_TAG.matches(str(value)):
        place.refuse("must be an exact release", f"To learn and lock one, run `{LOCK_PLAYBOOK} -e version=latest`.")
        return None
    found: str | None = r.formed(RELEASE, lambda text: text.removeprefix("v"))(value, place)
    if found and is_newer(OLDEST, found):
        place.refuse(f"{found} is too old", f"Use {OLDEST} or a later release.")
        return None
    return found


def _guest(value: Any, place: Place) -> Any:
    fields: r.Fields = {"public_key": (public_key, None), "source": (r.formed(names.HOST_ADDRESS), None)}
    return r.record(fields, required=("public_key",))({"public_key": value} if isinstance(value, str) else value, place)


EVERY_HOST: r.Fields = {
    "fleet_name": (r.formed(names.FLEET_NAME), names.DEFAULT_FLEET),
    "fleet_apt_lock_timeout": (r.number(0, 86400), 600),
    "fleet_verify": (r.boolean, True),
    "fleet_survey": (r.boolean, True),
    "fleet_alerts": (alerts, None),
    "fleet_backups": (backups, None),
    **TAILNET,
    "ufw_allow": (r.list_of(_service), []),
    "ufw_cut_off": (r.list_of(_service), []),
    "ufw_ssh_from": (r.choice("anywhere", "tailnet"), "anywhere"),
}

# What is installed, and from where.
LOCKED: r.Fields = {
    "openclaw_version": (_release, TESTED[-1]),
    "openclaw_plugins": (r.list_of(r.formed(NPM_SPEC)), []),
    "openclaw_locks": (r.text, None),
    "openclaw_node_version": (r.formed(names.VERSION, lambda found: found.removeprefix("v")), "24.16.0"),
    "openclaw_node_url": (r.url, "https://nodejs.org/dist"),
    "openclaw_node_sha256": (r.formed(names.SHA256, str.lower), None),
    "openclaw_npm_registry": (r.url, None),
}

# What the gateway's config follows from, agents aside.
OPENCLAW: r.Fields = {
    **LOCKED,
    "openclaw_user": (r.formed(names.USER_NAME), "openclaw"),
    "openclaw_home": (path, None),
    "openclaw_port": (_high_port, 18789),
    "openclaw_model": (model, None),
    "openclaw_providers": (r.mapping_of(provider, names=names.LABEL, empty={}), {}),
    "openclaw_secrets": (r.mapping_of(r.secret, names=names.LABEL, empty=False), {}),
    "openclaw_config": (r.any_mapping, {}),
    "openclaw_environment": (r.mapping_of(r.anything, names=names.VARIABLE), {}),
    "openclaw_acknowledge": (r.list_of(r.text), []),
}

GATEWAY: r.Fields = {
    **OPENCLAW,
    **WEB,
    "openclaw_agents": (r.mapping_of(agent, limit=MAX_AGENTS, empty={}), None),
    "openclaw_sandbox": (sandbox, {}),
    "openclaw_tools": (gateway_tools, {}),
    "openclaw_budget": (budget, {}),
    "openclaw_gateway_token": (r.secret, None),
    "openclaw_uid": (r.number(1, 2**31 - 1), None),
    "openclaw_docker": (r.choice("full", "broker"), None),
    "openclaw_adopt": (r.boolean, False),
    "openclaw_adopt_accounts": (r.mapping_of(r.mapping_of(r.formed(names.AGENT_ID), names=names.AGENT_ID)), {}),
    "openclaw_timeout": (r.number(10, 3600), 420),
    "openclaw_minimum_memory_mb": (r.number(0, 2**22), 1800),
    "docker_network_pool": (r.text, DEFAULT_POOL),
    "sandbox_image_base": (r.formed(names.IMAGE), DEFAULT_BASE),
    "sandbox_image_bootstrap": (r.boolean, False),
    "sandbox_image_suite": (r.formed(names.SUITE), DEFAULT_SUITE),
    "sandbox_image_apt_mirror": (r.url, None),
    "sandbox_image_pip_index": (r.url, None),
    "sandbox_image_npm_registry": (r.url, None),
    "sandbox_image_refresh": (_refresh, None),
    "fleet_batch": (r.list_of(r.formed(_BATCH), repeats=True), []),
    "fleet_bridge_port": (_high_port, 22022),
    "fleet_egress_deny_nat": (r.boolean, True),
    "fleet_egress_port": (_high_port, names.DEFAULT_EGRESS_PORT),
    "fleet_link_port": (_high_port, names.DEFAULT_LINK_PORT),
    "fleet_reply_timeout": (r.number(5, 600), 120),
    **{channel.check_variable: (r.choice("stop", "warn", "skip"), "stop") for channel in CHANNELS.values()},
    **{name: field for channel in CHANNELS.values() for name, field in channel.variables.items()},
}

VPS: r.Fields = {
    "shared_vps_port": (port, 22022),
    "shared_vps_workspace": (path, "/workspace"),
    "shared_vps_egress": (r.choice("none", "public"), "none"),
    "shared_vps_memory_mb": (r.number(16, 2**22), 1024),
    "shared_vps_processes": (r.number(16, 1_000_000), 256),
    "shared_vps_disk_mb": (r.number(16, 2**30), 5120),
    "shared_vps_guests": (r.mapping_of(_guest, empty={}), {}),
}

ALL: r.Fields = {**EVERY_HOST, **GATEWAY, **VPS}
# Ansible's own, read to find clashes and to know where a host's SSH is.
CONNECTION: r.Fields = {"ansible_host": (r.text, None), "ansible_port": (port, 22)}
