import pytest
from harness import workshop


@pytest.fixture(scope="session", autouse=True)
def _stage():
    workshop.set_stage()
