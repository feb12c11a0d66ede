"""site.yml is killed at ten seeded points. FAULT_SEED picks others."""

import json
import os
import random
import time

import pytest
from harness.faults import HOST, VPS_PORT, allowed, kill, our_files, reached, read_until, start
from harness.fleet import sh, turn

BEFORE = {"scout": {"vps": "vps"}, "clerk": {"gateway_bridge": True}}
AFTER = {"scout": {}, "clerk": {"vps": "vps"}, "newcomer": {"gateway_bridge": True}}
# Tasks in their order, and about how many seconds each works. One point falls in each group.
INSTALL = [
    {"Install Tailscale": 6, "Keep the host on its tailnet": 2},
    {"Keep each sandbox to its own bridges": 1.5, "Run the engine": 1, "Give each agent a network": 1.5},
    {"Deny all but the derived rules": 3, "Install Node and OpenClaw": 20},
    {"Build the images": 20, "Give each agent its key": 1},
    {"Validate the config and run the gateway": 15, "Run the bridges": 1.5},
]
CHANGE = [
    {"Keep each sandbox to its own bridges": 0.8, "Give each agent a network": 1},
    {"Deny all but the derived rules": 2, "Give each agent its key": 0.8},
    {"Validate the config and run the gateway": 6},
    {"Remove stale sandboxes": 1, "Run the bridges": 2},
    {"Remove the keys of agents that are gone": 1, "Give each agent an account": 1},
]
DICE = random.Random(os.environ.get("FAULT_SEED", "1"))
POINTS = [(task := DICE.choice(list(group)), DICE.uniform(0.3, group[task])) for group in INSTALL + CHANGE]
SEEN = []


def interrupt(folder, agents, number, record):
    task, seconds = POINTS[number]
    process = start(folder, agents, fleet_verify=False)
    if task.startswith("Deny all"):
        # The VPS's firewall has the same title, and comes first.
        read_until(process, "Give each agent a network")
    read_until(process, task)
    time.sleep(seconds)
    assert process.poll() is None
    kill(process, on_hosts_too=number % 2 == 0)
    record("killed", f"{seconds:.1f} s into {task}")
    return our_files()


def half_written(found, *whole):
    """A record grows in steps, and a key is made afresh, so those need only be complete."""

    def is_whole(path, text):
        if "/records/" in path:
            return json.loads(text)["format"]
        return text.endswith("KEY-----\n") or text in [files.get(path) for files in whole]

    return [path for path, text in found.items() if not is_whole(path, text)]


@pytest.mark.parametrize("number", range(5))
def test_a_first_install_is_killed(tmp_path, number, record_property):
    SEEN.append(interrupt(tmp_path, BEFORE, number, record_property))
    assert reached() <= allowed(BEFORE)


def test_the_next_run_finishes_the_install_and_no_file_was_half_written(run):
    run(BEFORE)
    assert run(BEFORE).quiet
    assert reached() == allowed(BEFORE)
    whole = our_files()
    assert [half_written(found, whole) for found in SEEN] == [[]] * 5
    assert "faults-spare-2-scout" in turn(HOST, "scout", "ssh vps whoami")


def test_the_checks_can_fail():
    whole = our_files()
    assert half_written({path: text[:-9] for path, text in whole.items() if "/records/" not in path}, whole)
    sh(HOST, "nft delete table inet clawfleet; ufw disable")
    try:
        assert ("scout", "scout:22") in reached() - allowed(BEFORE)
    finally:
        sh(HOST, "nft --file /etc/clawfleet/fence.nft; ufw --force enable")


@pytest.mark.parametrize("number", range(5, 10))
def test_a_change_is_killed(tmp_path, run, number, record_property):
    wanted, old = AFTER if number % 2 else BEFORE, our_files()
    found = interrupt(tmp_path, wanted, number, record_property)
    assert reached() <= allowed(BEFORE, AFTER)
    run(wanted, fleet_verify=False)
    assert run(wanted).quiet
    assert reached() == allowed(wanted)
    assert half_written(found, old, our_files()) == []


def test_the_fleet_works_after_it_all():
    assert "faults-spare-2-clerk" in turn(HOST, "clerk", "ssh vps whoami")
    assert ("scout", f"scout:{VPS_PORT}") not in reached()
