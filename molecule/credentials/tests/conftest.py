import pytest
from harness import credentials


@pytest.fixture(scope="session", autouse=True)
def _stage():
    credentials.set_stage()
