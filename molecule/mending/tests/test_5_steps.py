"""A run takes only the steps that are due, leaves nothing for the others, and says what it did."""

import re
from collections import Counter

import pytest
from harness.fleet import assert_nothing_is_left, in_sandbox, lab_agents, playbook, sh, site, work_together

A, B, VPS = "gateway-a", "gateway-b", "vps"
BRIEF = {"ANSIBLE_STDOUT_CALLBACK": "clawfleet.sandbox.brief"}
# Each is in one step alone, and mending it puts others out of order, some of them on other hosts.
DRIFTS = {
    "network and link key": {
        # The subnet is taken meanwhile, so the agent gets another.
        A: "subnet=$(docker network inspect --format '{{(index .IPAM.Config 0).Subnet}}' clawfleet-scout); "
        "docker rm -f $(docker ps -aq); docker network rm clawfleet-scout; "
        "docker network create --internal --subnet $subnet in-the-way",
        B: "rm /var/lib/clawfleet/link/key.pem",
    },
    "the VPS's host key": {VPS: "rm /etc/clawfleet/sshd/host_key"},
    "Docker and an agent's key": {
        A: "systemctl stop docker.socket docker",
        B: "rm /var/lib/clawfleet/ssh/archivist/id_ed25519",
    },
}


def test_a_stopped_bridge_is_mended_by_its_step_alone():
    sh(A, "systemctl stop socat-bridge-scout-vps")
    run = site()
    assert re.findall(r"^TASK \[clawfleet.sandbox.(.*)\]", run.output, re.M) == ["socat_bridges : Run the bridges"]
    assert re.fullmatch(r"scout's bridge changed; \d+ checks passed.*", run.outcome[A])
    assert run.outcome[f"{B} and {VPS}"] == "nothing to change"
    assert "first turn" not in run.text


@pytest.mark.parametrize("name", DRIFTS)
def test_mending_one_step_takes_those_that_need_it(name):
    in_sandbox(A, "scout", "true")
    for host, script in DRIFTS[name].items():
        sh(host, script)
    site()
    assert_nothing_is_left()


def test_the_agents_still_work_together():
    assert "written by lab-gateway-a-scout" in work_together("after-steps.txt")[1]


def test_check_forecasts_the_last_lines_and_shows_each_change_once():
    agents = lab_agents(A) | {"coder": {"vps": VPS}}
    agents["scout"]["identity"]["name"] = "Ranger"
    del agents["clerk"]
    environment = {"DISCORD_API_URL": "http://127.0.0.1:8090/api/v10", "TZ": "Europe/Berlin"}
    changed = {A: {"openclaw_agents": agents, "openclaw_environment": environment}}
    checked = site("--check", "--diff", "--limit", A, host_vars=changed)
    subjects = Counter(re.findall(r"^--- before: (.*)$", checked.output, re.M))
    assert {"network clawfleet-coder", "network clawfleet-clerk"} < subjects.keys()
    assert [subject for subject, count in subjects.items() if count > 1] == []
    assert '+env.TZ: "Europe/Berlin"' in checked.output
    assert re.fullmatch(r"added coder; removed clerk; scout's identity.* changed; restarted", checked.outcome[A])

    run = playbook("site.yml", host_vars=changed, env=BRIEF)
    assert not re.search(r"^(ok|skipping|included):|^PLAY \[", run.output, re.M)
    ending = run.output.partition("PLAY RECAP")[2]
    assert re.search(rf"^{A}: {re.escape(checked.outcome[A])}; \d+ checks passed", ending, re.M)
    assert f"{VPS}: coder@{A}'s account changed" in ending
    assert re.findall(r"--agent (\w+)", ending) == ["coder"]
