import pytest
from harness import on_headscale


@pytest.fixture(scope="session", autouse=True)
def _stage():
    on_headscale.set_stage()
