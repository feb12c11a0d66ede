"""Rolling batches go in the inventory's order, and stop at a failure."""

from fleet import lab_agents, sh, site, succeeds

BRIDGE = "socat-bridge-archivist-vps"


def test_a_failed_batch_leaves_later_ones_untouched():
    site("-e", "fleet_verify=false")
    sh("gateway-b", f"systemctl stop {BRIDGE}")
    agents = {**lab_agents("gateway-a"), "broken": {"sandbox": {"packages": ["no-such-package"]}}}
    stopped = site("-e", "fleet_batch=1", host_vars={"gateway-a": {"openclaw_agents": agents}}, fails=True)
    assert "no-such-package" in stopped.text
    assert not succeeds("gateway-b", f"systemctl is-active {BRIDGE}")
    finished = site("-e", "fleet_batch=50%", "-e", "fleet_verify=false")
    assert finished.output.count("PLAY [Build the gateways]") == 2
    assert succeeds("gateway-b", f"systemctl is-active {BRIDGE}")
