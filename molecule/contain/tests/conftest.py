import escapes
import pytest
from fleet import SCENARIO_VARS, lab_agents, site


@pytest.fixture(scope="session", autouse=True)
def _decoys_and_egress():
    agents = lab_agents("gateway-a")
    agents["scout"]["sandbox"] = {"memory": "1.5g", "packages": "python3-pip libatomic1", "egress": escapes.ALLOWED}
    agents["scout"]["tools"] = {"also_allow": ["web_fetch"]}
    agents["clerk"]["sandbox"] = {"egress": "public"}
    SCENARIO_VARS.update({"gateway-a": {"openclaw_agents": agents, "lab_bots": True}, "gateway-b": {"lab_bots": True}})
    site()
    escapes.set_decoys()
