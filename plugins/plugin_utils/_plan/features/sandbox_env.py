"""A sandbox's variables."""

from __future__ import annotations

from ....module_utils._core.config_diff import is_secret_key
from ....module_utils._core.config_keys import dig
from ....module_utils._gateway.inline_secrets import as_text
from ..._inventory.model import Agent, Data, Member
from ..._inventory.problems import Place
from ..._inventory.secret_marker import is_secret_marker
from ..credentials import reference
from ..feature import Feature
from ..raw_config import refuse_literal_secret, secret_name


def split_variables(given: Data, place: Place, settings: Data) -> tuple[dict[str, str], dict[str, str]]:
    """Those that are text, and for the others their secrets' names."""
    secrets = {name: secret_name(one, place.at(name), settings) for name, one in given.items() if is_secret_marker(one)}
    texts = {name: value for name, value in given.items() if name not in secrets}
    for name, text in texts.items():
        if text and is_secret_key(name):
            refuse_literal_secret(place.at(name))
    return texts, secrets


def _variables(gateway: Member, agent: Agent) -> Data:
    texts, secrets = split_variables(agent.sandbox["env"], agent.place.at("sandbox", "env"), gateway.settings)
    return {name: as_text(text) for name, text in texts.items()} | {
        name: reference(secret) for name, secret in secrets.items()
    }


def _keys(gateway: Member) -> Data:
    entries = {
        agent.id: {"sandbox": {"docker": {"env": _variables(gateway, agent)}}}
        for agent in gateway.agents
        if agent.has_own_sandbox and agent.sandbox["env"]
    }
    return {"agents": {"entries": entries}} if entries else {}


def _facts(_gateway: Member, agent: Agent, config: Data) -> dict[str, list[str]]:
    """From the final config, so that those of raw config are there too."""
    levels = [config["agents"]["defaults"], *([config["agents"]["entries"][agent.id]] if agent.has_own_sandbox else [])]
    variables = {name: one for level in levels for name, one in dig(level, "sandbox", "docker", "env").items()}
    secrets = sorted(name for name, value in variables.items() if isinstance(value, dict))
    return {"secrets it can read": [", ".join(secrets)] if secrets and agent.has_sandbox else []}


FEATURE = Feature(keys=_keys, facts=_facts)
