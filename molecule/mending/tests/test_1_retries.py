"""A gateway that fails is tried again, later each time, unless its config is really invalid."""

import json
import re

import pytest
from harness.fleet import CONFIG, GATEWAY_UNIT, sh, wait_for, wait_for_gateway
from lab import hosts

# gateway-b has Debian 12, whose systemd cannot lengthen a delay by itself.
A, B = "gateway-a", "gateway-b"


def shown(host, name):
    return sh(host, f"systemctl show --value --property={name} {GATEWAY_UNIT}")


def journal_from_now(host):
    return f"journalctl --unit {GATEWAY_UNIT} --output short-unix --since @{sh(host, 'date +%s')}"


@pytest.fixture(scope="module", autouse=True)
def killings():
    """Eleven in 69 s. They go on beside the other tests, which use the other gateway."""
    journal = journal_from_now(B)
    kill = (
        f"for n in 1 2 3 4 5 6 7 8 9 10 11; do systemctl kill --kill-whom=main -s KILL {GATEWAY_UNIT}; sleep 6.3; done"
    )
    sh(B, f"systemd-run --collect --unit killer sh -c '{kill}'")
    return journal


def start_on(edit):
    config = json.loads(sh(A, f"cat {CONFIG}"))
    edit(config)
    hosts.run(A, f"systemctl stop {GATEWAY_UNIT}; cp -p {CONFIG} /run/kept; cat > {CONFIG}", stdin=json.dumps(config))
    sh(A, f"systemctl start {GATEWAY_UNIT}")


def test_an_invalid_config_ends_the_tries():
    try:
        start_on(lambda config: config["gateway"].update(noSuchKey=True))
        wait_for(A, f"test $(systemctl is-active {GATEWAY_UNIT}) = failed", 120)
        assert shown(A, "NRestarts") == "1"
        assert "The config is invalid" in sh(A, f"journalctl --unit {GATEWAY_UNIT} --lines 10")
    finally:
        sh(A, f"cp -p /run/kept {CONFIG}")


def test_status_78_on_a_valid_config_does_not():
    """Without gateway.mode OpenClaw finds its config valid and exits 78, as it does when it misses a lease."""
    journal = journal_from_now(A)
    try:
        start_on(lambda config: config["gateway"].pop("mode"))
        wait_for(A, f"test $({journal} | grep -c 'Main process exited.*status=78') -ge 2", 120)
    finally:
        sh(A, f"cp -p /run/kept {CONFIG}")
    wait_for_gateway(A)


def test_a_gateway_that_is_killed_again_and_again_comes_back_later_each_time(killings):
    wait_for(B, "! systemctl is-active killer")
    wait_for_gateway(B)
    log = sh(B, killings)
    deaths = re.findall(r"^([\d.]+) .* systemd\[1\]: .*Main process exited", log, re.M)
    starts = re.findall(r"^([\d.]+) .* systemd\[1\]: Started ", log, re.M)
    delays = [float(start) - float(death) for death, start in zip(deaths, starts, strict=True)]
    assert len(delays) >= 3
    assert all(delay >= least for delay, least in zip(delays, (4.5, 9.5, 19.5), strict=False)), delays
