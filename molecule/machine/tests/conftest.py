import pytest
from harness import fleet, machine


@pytest.fixture(scope="session", autouse=True)
def _variables():
    fleet.SCENARIO_VARS.update(machine.variables())
