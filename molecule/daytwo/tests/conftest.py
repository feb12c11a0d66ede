import pytest
from harness.fleet import SCENARIO_VARS, say

AGENTS = ("main", "scout")


@pytest.fixture(scope="session", autouse=True)
def _bots():
    """So that a plugin from npm has to move with each version."""
    SCENARIO_VARS["gateway-a"] = {"lab_bots": True}


@pytest.fixture
def tell():
    return lambda word: [say("gateway-a", agent, f"remember canary-{word}") for agent in AGENTS]


@pytest.fixture
def remembers():
    """For each agent, whether a real turn's history holds the word."""
    return lambda word: {f"canary-{word}" in say("gateway-a", agent, "REVEAL") for agent in AGENTS}
