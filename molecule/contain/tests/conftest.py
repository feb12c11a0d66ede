import pytest
from harness import escapes


@pytest.fixture(scope="session", autouse=True)
def _stage():
    escapes.set_stage()
