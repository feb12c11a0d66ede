"""The launcher's delays, and what it makes of exit status 78. It runs here with stand-ins for the programs it calls."""

from __future__ import annotations

import subprocess

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway import launcher
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway import unit as gateway_unit
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import SYSTEM_PATH, Account

PROGRAMS = {
    "openclaw": '[ "$1" = config ] || exec echo "started $*"; echo "$VERDICT"; exit "$VERDICT_STATUS"',
    "systemctl": 'echo "$RESTARTS"',
    "sleep": 'echo "slept $1"',
    "cut": 'echo "$UPTIME"',
}
VALID = {"VERDICT": '{"valid":true,"warnings":[]}', "VERDICT_STATUS": "0"}
INVALID = {"VERDICT": '{\n  "valid": false,\n  "issues": [{"path": "x"}]\n}', "VERDICT_STATUS": "1"}
UNJUDGED = {"VERDICT": '{"error":{"message":"lease"},"valid":false}', "VERDICT_STATUS": "1"}


@pytest.fixture
def launch(tmp_path):
    for name, body in PROGRAMS.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    script = launcher.launcher(f"{tmp_path}/openclaw", "a.service")
    base = {"PATH": f"{tmp_path}:{SYSTEM_PATH}", "RUNTIME_DIRECTORY": str(tmp_path), "UPTIME": "100", "RESTARTS": "1"}

    def run(verb, **environment):
        words = ["sh", "-c", script, "launcher", verb]
        done = subprocess.run(words, env=base | environment, capture_output=True, text=True, check=False)
        assert done.stderr == ""
        return done

    return run


def delay_after(launch, result="signal", **environment):
    launch("stopped", SERVICE_RESULT=result, EXIT_STATUS="KILL", **environment)
    return launcher.FIRST_DELAY + int(launch("wait", **environment).stdout.partition("slept ")[2] or 0)


def test_the_delay_grows_to_a_minute_and_the_tries_never_end(launch):
    assert [delay_after(launch) for _ in range(12)] == [5, 10, 20, 40, *[60] * 8]
    assert "\nStartLimitIntervalSec=0\n" in gateway_unit.unit(Account("a", 1, 1, "/a"), "f", fenced=True)


@pytest.mark.parametrize("then", [{"result": "success"}, {"UPTIME": "701"}, {"RESTARTS": "0"}])
def test_a_clean_stop_a_long_calm_or_a_start_by_hand_has_no_more_delay(launch, then):
    assert [delay_after(launch) for _ in range(3)] == [5, 10, 20]
    assert delay_after(launch, **then) == 5


@pytest.mark.parametrize(
    ("status", "verdict", "starts"),
    [("78", VALID, True), ("78", UNJUDGED, True), ("78", INVALID, False), ("1", INVALID, True)],
)
def test_only_a_config_that_is_judged_invalid_ends_the_tries(launch, status, verdict, starts):
    launch("stopped", SERVICE_RESULT="exit-code", EXIT_STATUS=status)
    done = launch("run", **verdict)
    assert ("started gateway run" in done.stdout) == starts
    final = f"\nRestartPreventExitStatus={done.returncode}\n"
    assert (final in gateway_unit.unit(Account("a", 1, 1, "/a"), "f", fenced=False)) != starts
