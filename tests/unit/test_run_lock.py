"""One run at a time on a host."""

from __future__ import annotations

import os
import subprocess
import threading

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system import run_lock
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.run_lock import BusyError, claimed
from ansible_collections.clawfleet.sandbox.plugins.modules import openclaw_workspace
from ansible_collections.clawfleet.sandbox.plugins.modules import run_lock as run_lock_module
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.run_name import has_ended, this_run


@pytest.fixture(autouse=True)
def _first_has_the_host(tmp_path, monkeypatch):
    monkeypatch.setattr(run_lock, "FOLDER", str(tmp_path))
    claim("first")


def claim(run, fleet="ours", **options):
    with claimed(fleet, run, **options):
        pass


def test_only_its_holder_and_other_fleets_get_in():
    claim("first")
    claim("second", fleet="theirs")
    with pytest.raises(BusyError, match="Another run is changing this host: first"):
        claim("second")


def fail(_folder):
    with pytest.raises(ZeroDivisionError), claimed("ours", "first"):
        raise ZeroDivisionError


@pytest.mark.parametrize(
    "end",
    [
        lambda _: claim("first", release=True),
        lambda _: claim("second", ended="first"),
        lambda folder: os.utime(folder / "clawfleet-ours.run", (0, 0)),
        fail,
    ],
    ids=["given back", "taken over", "lapsed", "failed"],
)
def test_a_claim_ends(tmp_path, end):
    end(tmp_path)
    claim("second")
    with pytest.raises(BusyError, match="second"):
        claim("first")


def test_the_last_step_of_a_killed_run_is_waited_for():
    order, second = [], threading.Thread(target=lambda: (claim("second", ended="first"), order.append("second")))
    with claimed("ours", "first"):
        second.start()
        second.join(0.5)
        order.append("first")
    second.join()
    assert order == ["first", "second"]


def test_a_module_of_a_displaced_run_changes_nothing(run_module, tmp_path, monkeypatch):
    monkeypatch.setenv(run_lock.VARIABLE, "ours second")
    options = {"name": str(tmp_path / "new"), "user": "root"}
    assert "Another run" in run_module(openclaw_workspace, **options)["msg"]
    assert not (tmp_path / "new").exists()
    assert run_module(openclaw_workspace, check=True, **options)["changed"]


def test_only_a_dead_process_on_this_controller_has_ended():
    with subprocess.Popen(["true"]) as process:
        dead = this_run().replace(f"process {os.getpid()} ", f"process {process.pid} ")
    assert has_ended(dead)
    assert not has_ended(this_run())
    assert not has_ended(dead.replace(" on ", " on another-"))


def test_giving_back_outwaits_a_step_that_lost_its_connection(tmp_path):
    giving = threading.Thread(target=lambda: claim("first", release=True))
    with claimed("ours", "first"):
        giving.start()
        giving.join(2.6)
    giving.join()
    assert (tmp_path / "clawfleet-ours.run").read_text() == ""


def test_a_claim_tells_whether_another_run_has_come_since_the_survey(run_module):
    def overtaken(run, **options):
        return run_module(run_lock_module, fleet="ours", run=run, **options)["overtaken"]

    claim("first", release=True)
    assert not overtaken("second", surveyed_after=(surveyed := run_lock.last_visit("ours")), state="absent")
    assert not overtaken("second", surveyed_after=surveyed, state="absent")
    assert overtaken("third", surveyed_after=surveyed)
    assert overtaken("fourth", surveyed_after=run_lock.last_visit("ours"), ended="third")
