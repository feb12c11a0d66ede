import pytest
from harness import backups
from harness.fleet import SCENARIO_VARS
from lab import s3
from lab.settings import HOSTS


@pytest.fixture(scope="session", autouse=True)
def _backing_up():
    s3.start()
    SCENARIO_VARS.update({host: backups.variables() for host in HOSTS})
    SCENARIO_VARS["gateway-a"]["lab_bots"] = True
