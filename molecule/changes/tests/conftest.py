import pytest
import yaml
from fleet import PROJECT


@pytest.fixture
def agents():
    """gateway-a's agents in the lab's inventory, to change."""
    return yaml.safe_load((PROJECT / "inventories/lab/host_vars/gateway-a.yml").read_text())["openclaw_agents"]
