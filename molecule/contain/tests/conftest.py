import escapes
import pytest


@pytest.fixture(scope="session", autouse=True)
def _stage():
    escapes.set_stage()
