"""What an agent and the report are told of its credentials, and what goes badly with them."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._core.config_diff import leaves
from ....module_utils._core.credential_rules import EVERYTHING, is_in_egress, parse_server
from ..._inventory.gather import Secret
from ..._inventory.mcp_schema import SET_BY_US
from ..._inventory.model import Agent, Data, Member
from ..._inventory.secret_marker import FROM_SECRET, is_secret_marker
from ..credentials import named_secret
from ..feature import Feature
from ..sandbox_credentials import TRUST_VARIABLES, named_alike, same_secret


def _other_uses(gateway: Member, config: Data, secret: Secret) -> Iterator[str]:
    """Where the gateway's user gets the same value."""
    settings = gateway.settings
    referred = {str(value).removeprefix("/") for _path, value in leaves(config)}
    referred |= {
        named_secret(str(value[FROM_SECRET]))
        for value in settings["openclaw_environment"].values()
        if is_secret_marker(value)
    }
    yield from (
        f"openclaw_secrets.{name.partition('.')[2]}" for name in named_alike(gateway, secret) if name in referred
    )
    keys = {f"openclaw_providers.{name}": one["api_key"] for name, one in settings["openclaw_providers"].items()}
    keys["openclaw_search"] = (settings["openclaw_search"] or {}).get("api_key")
    for agent in gateway.agents:
        keys |= {
            agent.place.at(bot, key).variable: one for bot, keyed in agent.bots.items() for key, one in keyed.items()
        }
    yield from (where for where, value in keys.items() if same_secret(value, secret))


def _check(gateway: Member, agent: Agent, config: Data) -> None:
    sandbox, place = agent.sandbox, agent.place.at("sandbox")
    for name in sandbox["env"].keys() & {*TRUST_VARIABLES, *sandbox["credentials"]}:
        place.at("env", name).refuse("is set from sandbox.credentials", "Remove it here.")
    has_commands = any("command" in server for server in agent.mcp.values())
    for name, given in sandbox["credentials"].items():
        spot = place.at("credentials", name)
        if name in TRUST_VARIABLES or SET_BY_US.fullmatch(name) or name in ("PATH", "HOME", "NODE_OPTIONS"):
            spot.refuse("is a variable that the sandbox needs for itself", "Rename it.")
        if where := next(_other_uses(gateway, config, given["secret"]), None):
            spot.warn(
                f"has the same secret as {where}, which the gateway's user can read",
                "To keep it from that user, give the credential a secret of its own.",
            )
        if has_commands and any(is_in_egress(parse_server(host), sandbox["egress"]) for host in given["hosts"]):
            spot.at("hosts").warn(
                "are out of reach for this agent's MCP commands, which do not trust its credential proxy",
                "If one of them needs these hosts, give it to another agent.",
            )


def _settled(gateway: Member, config: Data) -> Data:
    for agent in gateway.agents:
        if agent.sandbox["credentials"]:
            _check(gateway, agent, config)
    return config


def _requests(given: Data, quote: str = "") -> str:
    rules = [f"{quote}{rule}{quote}" for rule in given["allow"]]
    return "every request" if EVERYTHING in given["allow"] else ", ".join(rules)


def _briefing(_gateway: Member, agent: Agent, _config: Data) -> list[str]:
    lines = [
        f"`${name}` works over HTTPS at {', '.join(given['hosts'])}, for {_requests(given, '`')}."
        + (f" You can send it in the header `{given['header']}`." if given["header"] else "")
        for name, given in agent.sandbox["credentials"].items()
    ]
    how = (
        "You have credentials. Each of these variables holds a placeholder, which your proxy replaces with the real "
        "token when you send it as a bearer token or a password. git does that by itself, given a URL that ends in "
        "`.git`. You cannot read the real token, and a 403 for any other request is intended."
    )
    return [how, *lines] if lines else []


def _facts(_gateway: Member, agent: Agent, _config: Data) -> dict[str, list[str]]:
    given = agent.sandbox["credentials"]
    lines = [f"{name} at {', '.join(one['hosts'])}: {_requests(one)}" for name, one in given.items()]
    return {"credentials it can use": lines}


FEATURE = Feature(settled=_settled, briefing=_briefing, facts=_facts)
