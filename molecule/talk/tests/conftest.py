import pytest
from harness.fleet import SCENARIO_VARS, lab_agents, site
from lab.discord import client as discord

# A main and two spokes on each gateway.
ADDED = {
    "gateway-a": {
        "main": {"talks_to": ["scout", "main@gateway-b"], "trusts": ["clerk"], "reads": ["clerk"], "spawns": ["clerk"]},
        "clerk": {"talks_to": ["main"]},
    },
    "gateway-b": {
        "main": {"sandbox": False, "talks_to": ["typist"]},
        "archivist": {"talks_to": ["typist", "main@gateway-a"]},
        "typist": {"talks_to": ["scout@gateway-a"]},
    },
}


def agents_of(host):
    own, added = lab_agents(host), ADDED[host]
    return {name: {**own.get(name, {}), **added.get(name, {})} for name in {**own, **added}}


@pytest.fixture(scope="session", autouse=True)
def _six_agents():
    SCENARIO_VARS.update({host: {"openclaw_agents": agents_of(host), "lab_bots": True} for host in ADDED})
    discord.control("set")
    site()


@pytest.fixture
def agents():
    """By gateway, to change."""
    return {host: agents_of(host) for host in ADDED}
