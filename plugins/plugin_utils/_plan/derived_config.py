"""The part of openclaw.json that follows from the inventory."""

from __future__ import annotations

from ...module_utils._core.config_keys import given
from ...module_utils._core.names import CONTAINER_PREFIX, SSH_DIR, SSH_MOUNT, network_name
from ...module_utils._gateway.unit import GATEWAY_TOKEN, secrets_path
from ...module_utils._sandbox.image_recipe import Recipe
from .._inventory import permissions as profiles
from .._inventory.agent_schema import SANDBOX
from .._inventory.model import Agent, Data, Member
from .._inventory.readers import defaults
from . import browser_config as browser
from .briefing import BRIDGE_ADDRESS
from .credentials import PROVIDER, reference
from .messaging_config import granted_tools
from .providers import provider_keys
from .sandbox_credentials import NODE_VARIABLES, TRUST_VARIABLES, placeholders, trust_mount
from .tool_policy import tool_policy, warn_of_grants
from .types import Image
from .wiring import Wiring


def _elevated_users(agents: list[Agent]) -> dict[str, list[str]]:
    users: dict[str, list[str]] = {}
    for agent in agents:
        for channel, ids in (agent.tools.get("elevated") or {}).items():
            users[channel] = sorted({*users.get(channel, []), *ids})
    return users


def suggested(agents: list[Agent]) -> Data:
    """Defaults that raw config may change freely. They stop access, traffic and spending that nobody asked for."""
    ids = [agent.id for agent in agents if not agent.front_of]
    owner = {"agentId": "main" if "main" in ids else ids[0]} if ids else {}
    return {
        "update": {"checkOnStart": False},
        "discovery": {"mdns": {"mode": "off"}},
        "models": {"catalogRefresh": {"enabled": False}},
        "skills": {"workshop": {"autonomous": {"mode": "off"}}},
        "agents": {"defaults": given(heartbeat={**owner, "every": "0m"}, systemAgent=owner)},
        "plugins": {
            "entries": {
                "memory-core": {"config": {"dreaming": {"enabled": False}}},
                # An openai/ model would otherwise make OpenClaw install this plugin, unpinned, from the internet.
                "codex": {"enabled": False},
            }
        },
    }


def suggested_guards(agents: list[Agent]) -> Data:
    """Raw config may change these too, but a release that lacks one cannot be used."""
    # Left on, every command in those users' turns would run on the host, unasked.
    elevation = {"agents": {"defaults": {"elevatedDefault": "off"}}} if _elevated_users(agents) else {}
    # Left to itself, it gives current models a tool that runs JavaScript in the gateway, whatever is denied.
    return {"tools": {"codeMode": False}, **elevation}


def gateway_keys(settings: Data) -> Data:
    return {
        "gateway": {
            "mode": "local",
            "port": settings["openclaw_port"],
            "bind": "loopback",
            "auth": {"mode": "token", "token": reference(GATEWAY_TOKEN)},
            "reload": {"mode": "hybrid"},
        },
        "secrets": {
            "providers": {PROVIDER: {"source": "file", "mode": "json", "path": secrets_path(settings["openclaw_home"])}}
        },
        "tools": {
            "agentToAgent": {"enabled": False},
            "sessions": {"visibility": "agent"},
            "elevated": {"enabled": False},
        },
        "models": provider_keys(settings),
        "agents": {"defaults": given(model=settings["openclaw_model"])},
    }


def sandbox_image(agent: Agent) -> Image:
    """As the sandbox_image module takes it."""
    sandbox, packages = agent.sandbox, agent.sandbox["packages"]
    image: Image = {"name": agent.id, "packages": packages["apt"]}
    for installer in ("pip", "npm"):
        if packages[installer]:
            image[installer] = packages[installer]
    for key in ("steps", "image", "installs"):
        if sandbox[key]:
            image[key] = sandbox[key]
    if sandbox["image"] and agent.vps:
        image["needs_ssh"] = True
    return image


def _docker(gateway: Member, sandbox: Data, image: Image | None, network: str) -> Data:
    scratch = min(profiles.TMP_MIB, sandbox["memory"] // 2)
    return {
        "image": Recipe.from_settings(gateway.settings, image or {}).tag,
        "containerPrefix": CONTAINER_PREFIX,
        "network": network,
        # Older engines pass an internal network's DNS queries on to the host's resolver, which is a way out.
        "dns": ["127.0.0.1"],
        "readOnlyRoot": not sandbox["installs"],
        "capDrop": ["ALL"],
        "memory": f"{sandbox['memory']}m",
        "memorySwap": f"{sandbox['memory']}m",
        "cpus": sandbox["cpus"],
        "pidsLimit": sandbox["pids"],
        # Nothing can be run from Docker's tmpfs, and installers build in /tmp.
        **({"tmpfs": []} if sandbox["installs"] else {}),
        **({} if sandbox["permissions"] is None else {"tmpfs": [f"/tmp:size={scratch}m"]}),
    }


def key_mount(agent: Agent) -> str:
    return f"{SSH_DIR}/{agent.id}:{SSH_MOUNT}:ro"


def own_mounts(agent: Agent) -> list[str]:
    """The folders of ours that its sandbox gets."""
    return [*([key_mount(agent)] if agent.vps else []), *([trust_mount(agent)] if agent.sandbox["credentials"] else [])]


def proxy_environment(port: int) -> Data:
    """Programs differ in which case they read."""
    lower = dict.fromkeys(("http_proxy", "https_proxy"), f"http://{BRIDGE_ADDRESS}:{port}")
    lower["no_proxy"] = f"localhost,127.0.0.1,{BRIDGE_ADDRESS}"
    return {**lower, **{name.upper(): value for name, value in lower.items()}, "NODE_USE_ENV_PROXY": "1"}


def _sandbox(gateway: Member, agent: Agent) -> Data:
    if not agent.has_sandbox:
        return {"mode": "off"}
    sandbox = agent.sandbox
    keys = {"mode": sandbox["mode"], "scope": sandbox["scope"], "workspaceAccess": sandbox["workspace_access"]}
    if agent.has_own_sandbox:
        network = network_name(agent.id) if agent.has_network else "none"
        keys["docker"] = _docker(gateway, sandbox, sandbox_image(agent), network)
        if binds := [*own_mounts(agent), *sandbox["mounts"]]:
            keys["docker"] |= {"binds": binds, "dangerouslyAllowExternalBindSources": True}
        if agent.has_proxy:
            keys["docker"]["env"] = proxy_environment(gateway.settings["fleet_egress_port"])
        if sandbox["credentials"]:
            keys["docker"]["env"] |= {**TRUST_VARIABLES, **NODE_VARIABLES, **placeholders(gateway, agent)}
        if sandbox["browser"]:
            keys["docker"]["env"] = {**keys["docker"].get("env", {}), **browser.environment(gateway)}
            keys["browser"] = browser.sandbox_keys(gateway, agent)
        if sandbox["installs"] and sandbox["scope"] == "agent":
            # OpenClaw would remove it after a day's rest or a week's age, and what was installed with it.
            keys["prune"] = {"idleHours": 0, "maxAgeDays": 0}
    return keys


def _elevated(gateway: Member, agent: Agent) -> Data | None:
    """Once the gateway's switch is on, an agent that says nothing has it too."""
    if users := agent.tools.get("elevated"):
        return {"enabled": True, "allowFrom": users}
    return {"enabled": False} if _elevated_users(gateway.agents) else None


def _tools(gateway: Member, agent: Agent, wiring: Wiring) -> Data:
    warn_of_grants(gateway, agent)
    policy = tool_policy(gateway, agent, granted_tools(gateway, agent, wiring))
    return given(**policy, elevated=_elevated(gateway, agent))


def _entry(gateway: Member, agent: Agent, wiring: Wiring) -> Data:
    spawns = gateway.ids_of(agent.spawns)
    entry = given(
        workspace=agent.workspace,
        model=agent.model,
        identity=agent.shown_identity,
        sandbox=_sandbox(gateway, agent),
        tools=_tools(gateway, agent, wiring),
        subagents={"allowAgents": sorted({agent.id, *spawns})} if spawns else None,
    )
    return {**entry, "skills": []} if agent.front_of else entry


def agent_keys(gateway: Member, wiring: Wiring) -> Data:
    # These defaults are also the sandbox that agents with scope: shared get.
    sandbox = {
        "mode": "all",
        "sessionToolsVisibility": "spawned",
        "docker": _docker(gateway, defaults(SANDBOX), None, "none"),
    }
    entries = {agent.id: _entry(gateway, agent, wiring) for agent in gateway.agents}
    roster = {"ownership": "explicit", "entries": entries} if entries else {}
    users = _elevated_users(gateway.agents)
    elevated = {"tools": {"elevated": {"enabled": True, "allowFrom": users}}} if users else {}
    return {"agents": {"defaults": {"sandbox": sandbox}, **roster}, **elevated, **browser.gateway_keys(gateway)}
