"""What really runs: another command line, a damaged install and foreign containers are seen, and one run mends them."""

import json

import pytest
from harness.fleet import GATEWAY_UNIT, assert_nothing_is_left, playbook, say, sh, site, succeeds, wait_for_gateway

A, B = "gateway-a", "gateway-b"
DROP_INS = f"/etc/systemd/system/{GATEWAY_UNIT}.d"
BIND_LAN = f"""
mkdir -p {DROP_INS}
printf '[Service]\\nExecStart=\\nExecStart=/usr/local/bin/openclaw gateway run --bind lan\\n' > {DROP_INS}/lan.conf
systemctl daemon-reload; systemctl restart {GATEWAY_UNIT}
"""
MODULES = "/opt/clawfleet/openclaw-2026.9.6/node_modules"
EDITED, DELETED = f"{MODULES}/openclaw/openclaw.mjs", f"{MODULES}/json5"
# The edit keeps the file's size and its time of modification.
EDIT = f"cp -p {EDITED} /run/kept; sed 's/node:/NODE:/' /run/kept > {EDITED}; touch -r /run/kept {EDITED}"
FOREIGN = "docker run --detach {} $(docker images -q clawfleet-sandbox | head -1) sleep 1h"


def reached_over_the_tailnet(host):
    return succeeds("vps", f"timeout 5 bash -c '</dev/tcp/{sh(host, 'tailscale ip -4')}/18789'")


def verify(folder, *, fails=False):
    playbook("playbooks/verify.yml", "-e", f"report_dir={folder}", "-e", "verify_audit=false", fails=fails)
    return json.loads((folder / "report.json").read_text())["checks"]


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    """On gateway-a the drop-in is gone again, and only the process shows it. On gateway-b it is still there."""
    # This bridge has the gateway's port on its own address, and so would keep the gateway from taking them all.
    sh(A, "systemctl stop socat-bridge-clerk-gateway")
    for host in (A, B):
        sh(host, BIND_LAN)
    for host in (A, B):
        wait_for_gateway(host)
        assert reached_over_the_tailnet(host)
    sh(A, f"rm -r {DROP_INS}; systemctl daemon-reload; {EDIT}")
    sh(
        B,
        f"rm -r {DELETED}; printf '[Service]\\nLimitNOFILE=60000\\n' > {DROP_INS}/files.conf; systemctl daemon-reload",
    )
    folder = tmp_path_factory.mktemp("seen")
    try:
        sh(A, FOREIGN.format("--name web --publish 0.0.0.0:8080:80"))
        sh(A, FOREIGN.format("--name intruder --network clawfleet-scout"))
        checks = verify(folder, fails=True)
    finally:
        sh(A, "docker rm --force web intruder")
    playbook("playbooks/status.yml", "-e", f"status_json={folder}/status.json", fails=True)
    return checks, json.loads((folder / "status.json").read_text())["hosts"]


@pytest.mark.parametrize(
    ("host", "agent", "verdict", "words"),
    [
        (A, None, "fail", "It was started with --bind"),
        (A, None, "fail", "18789/tcp on 0.0.0.0"),
        (A, None, "fail", "node_modules/openclaw/openclaw.mjs"),
        (A, None, "note", "web publishes 0.0.0.0:8080"),
        (A, "scout", "fail", "with intruder"),
        (B, None, "fail", f"starts {GATEWAY_UNIT} with --bind"),
        (B, None, "fail", "18789/tcp on 0.0.0.0"),
        (B, None, "fail", "node_modules/json5/"),
    ],
)
def test_verify_names_it(seen, host, agent, verdict, words):
    found = [one for one in seen[0] if (one["host"], one["agent"], one["verdict"]) == (host, agent, verdict)]
    assert any(words in f"{one['attempt']}: {one['cause']}" for one in found), found


def test_it_is_drift(seen):
    install = "OpenClaw in /opt/clawfleet/openclaw-2026.9.6"
    assert {one for one in seen[1][A]["drift"] if "clerk-gateway" not in one} == {install, GATEWAY_UNIT}
    assert set(seen[1][B]["drift"]) == {install, GATEWAY_UNIT, f"{DROP_INS}/lan.conf"}


@pytest.mark.usefixtures("seen")
def test_one_run_mends_it_all():
    run = site("--diff")
    assert "node_modules/openclaw/openclaw.mjs was changed" in run.text
    assert "node_modules/json5 is missing" in run.text
    assert succeeds(A, f"cmp /run/kept {EDITED}")
    assert succeeds(B, f"test -d {DELETED}")
    assert not reached_over_the_tailnet(A)
    assert not reached_over_the_tailnet(B)
    assert succeeds(B, f"test -f {DROP_INS}/files.conf && grep -q 'bind lan' {DROP_INS}/lan.conf.before-clawfleet-*")
    sh(B, f"rm -r {DROP_INS}; systemctl daemon-reload")
    assert say(B, "archivist", "hello") == "PONG"
    assert_nothing_is_left()
