import pytest
from harness.fleet import SCENARIO_VARS, lab_agents, site


def without_paths(host):
    unwanted = ("talks_to", "discord")
    return {name: {k: v for k, v in entry.items() if k not in unwanted} for name, entry in lab_agents(host).items()}


@pytest.fixture(scope="session", autouse=True)
def _agents_that_do_not_talk():
    """So that a test can remove any agent."""
    SCENARIO_VARS.update({host: {"openclaw_agents": without_paths(host)} for host in ("gateway-a", "gateway-b")})
    site()


@pytest.fixture
def agents():
    """gateway-a's agents, to change."""
    return without_paths("gateway-a")
