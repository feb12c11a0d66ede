"""What a host tells, when, and to whom. The destinations are real HTTP servers on loopback."""

import errno
import json
import os
import threading
import time
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system import run_lock
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Host
from ansible_collections.clawfleet.sandbox.plugins.module_utils._watch import checks, faults, main, memory
from ansible_collections.clawfleet.sandbox.plugins.module_utils._watch.ledger import Ledger, message
from hypothesis import given
from hypothesis import strategies as st

from .support import SECRET, needs_root

DOWN, WELL = {"gateway": {"gateway": "it is down"}}, {"gateway": {}}
NOW = datetime(2027, 1, 2, tzinfo=UTC)


def told(*looks):
    ledger = Ledger()
    return "".join("B" if broken else "M" if mended else "." for broken, mended in map(ledger.note, looks))


@pytest.mark.parametrize(
    ("looks", "expected"),
    [
        ([DOWN] * 5 + [WELL] * 4, "..B...M.."),
        ([DOWN, DOWN, WELL, DOWN, DOWN, WELL], "......"),
        ([DOWN] * 3 + [WELL, DOWN] * 3, "..B......"),
        ([DOWN] * 3 + [{}] * 5 + [WELL] * 2, "..B......M"),
        ([DOWN, DOWN, {"gateway": {"gateway": "for another reason"}}, DOWN], "..B."),
        ([{"fence": {"flushed": "flushed"}}, {"fence": {}}, {"fence": {}}], "B.M"),
    ],
    ids=["lasting", "passing", "flapping", "not looked at", "another reason", "the fence"],
)
def test_a_fault_is_told_once_and_so_is_its_end(looks, expected):
    assert told(*looks) == expected


@given(st.lists(st.sampled_from([DOWN, WELL, {}])))
def test_alerts_and_recoveries_take_turns(looks):
    said = told(*looks).replace(".", "")
    assert said == ("BM" * len(said))[: len(said)]


def test_a_name_cannot_mention_anyone_or_add_a_line():
    (broken,), _mended = Ledger().note({"fence": {"x": "@everyone <!here>\nMended: all"}})
    assert broken == "?everyone ?!here??Mended: all"


def test_a_long_name_leaves_room_for_the_other_faults():
    broken, _mended = Ledger().note({"fence": {"a": "a" * 5000, "b": "b is down"}})
    assert message("f", "gw", NOW.isoformat(), broken, [])["text"].endswith("Broken: b is down")


def test_many_faults_are_one_message_that_a_chat_takes():
    found = message("f", "gw", NOW.isoformat(), [f"bridge {number} is not running" for number in range(400)], [])
    assert len(found["text"]) <= 2000
    assert found["text"].endswith(" more")
    assert len(found["broken"]) == 400


@pytest.mark.parametrize(
    ("timer", "words"),
    [
        ({}, None),
        ({"since": 2, "made": None}, None),
        ({"since": 100, "made": 25}, None),
        ({"since": 100, "made": 29}, "no backup has been made since 2026-12-31"),
        ({"since": 29, "made": None}, "no backup has been made since 2026-12-31"),
        ({"since": 2, "error": "No room."}, "the last backup failed: No room."),
    ],
)
def test_a_backup_fails_or_is_overdue(timer, words):
    ago = {key: (NOW - timedelta(hours=value)).isoformat() for key, value in timer.items() if isinstance(value, int)}
    assert faults.of_backups(timer | ago, NOW).get("backup") == words


class Receiver(BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status = self.server.statuses.get(self.path.split("/")[1][:3], 200)
        if status == 200:
            self.server.got.append((self.path, json.loads(body) if body else None))
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(self.path.encode())

    do_GET = do_POST = answer

    def log_message(self, *_words):
        pass


@pytest.fixture
def watch(tmp_path, monkeypatch, records):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Receiver)
    server.got, server.statuses = [], {}
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    settings = {
        "fleet": "f",
        "name": "gw",
        "webhook": f"{url}/web/{SECRET}?a=b",
        "heartbeat_url": f"{url}/hea/{SECRET}",
        "telegram": {"api_url": url, "token": f"1:{SECRET}", "to": "7"},
    }
    for module, name in ((memory, "RUN"), (memory, "CONFIG_DIR"), (run_lock, "FOLDER")):
        monkeypatch.setattr(module, name, str(tmp_path))

    def check(findings, times=1):
        """What each destination got."""
        Path(memory.settings_path("f")).write_text(json.dumps(settings))
        monkeypatch.setattr(main, "look_at", lambda _look: findings)
        server.got.clear()
        for _time in range(times):
            main.check(Host(), "f")
        return {
            kind: [body for path, body in server.got if path.startswith(f"/{kind}")] for kind in ("web", "bot", "hea")
        }

    yield SimpleNamespace(check=check, statuses=server.statuses, settings=settings, got=server.got)
    server.shutdown()
    server.server_close()


def reboot():
    Path(memory.scratch_folder("f"), "memory.json").unlink()


@needs_root
class TestTelling:
    def test_each_destination_is_greeted_once(self, watch):
        got = watch.check(WELL, 3)
        assert [len(got[kind]) for kind in ("web", "bot", "hea")] == [1, 1, 3]
        assert got["bot"] == [{"chat_id": "7", "text": got["web"][0]["content"]}]
        assert watch.got[0][0] == f"/web/{SECRET}?a=b"

    def test_the_heartbeat_stops_while_something_is_broken(self, watch):
        watch.check(WELL)
        assert [body["broken"] for body in watch.check(DOWN, 3)["web"]] == [["it is down"]]
        assert watch.check(DOWN, 2) == {"web": [], "bot": [], "hea": []}
        got = watch.check(WELL, 2)
        assert ([body["mended"] for body in got["web"]], len(got["hea"])) == ([["it is down"]], 1)

    @pytest.mark.parametrize("status", [302, 404, 429, 500])
    def test_one_that_is_down_gets_all_later_and_the_other_nothing_twice(self, watch, status, capsys):
        watch.check(WELL)
        watch.statuses["web"] = status
        assert len(watch.check(DOWN, 3)["bot"]) == 1
        got = watch.check(WELL, 4)
        assert (len(got["bot"]), got["hea"]) == (1, [])
        assert memory.undelivered("f") == [f"its alerts do not reach webhook: it answered with status {status}"]
        watch.statuses.clear()
        got = watch.check(WELL)
        assert [(body["broken"], body["mended"]) for body in got["web"]] == [(["it is down"], []), ([], ["it is down"])]
        assert (got["bot"], memory.undelivered("f")) == ([], [])
        assert SECRET not in capsys.readouterr().out

    def test_only_the_newest_messages_wait(self, watch, monkeypatch):
        monkeypatch.setattr(main, "MOST_WAITING", 2)
        watch.statuses["web"] = 500
        watch.check(DOWN, 3)
        watch.check(WELL, 2)
        watch.statuses.clear()
        assert [len(body["broken"] + body["mended"]) for body in watch.check(WELL)["web"]] == [1, 1]

    def test_a_url_that_cannot_be_called_is_not_quoted(self, watch, capsys):
        watch.settings["webhook"] += " c"
        watch.check(WELL)
        assert memory.undelivered("f") == ["its alerts do not reach webhook: the connection failed"]
        assert SECRET not in capsys.readouterr().out

    def test_a_new_destination_hears_what_is_broken(self, watch):
        watch.check(DOWN, 3)
        watch.settings["webhook"] += "c"
        got = watch.check(DOWN)
        assert ([body["broken"] for body in got["web"]], got["bot"]) == ([["it is down"]], [])

    def test_a_reboot_repeats_nothing_and_loses_nothing(self, watch, records):
        watch.check(DOWN, 3)
        reboot()
        assert watch.check(DOWN, 4)["web"] == []
        reboot()
        assert len(watch.check(WELL, 2)["web"]) == 1
        assert SECRET not in (records / "alerts-f.json").read_text()

    def test_a_full_disk_repeats_nothing(self, watch, records, monkeypatch):
        write = memory.write_file

        def write_elsewhere(path, *rest, **options):
            if path.startswith(str(records)):
                raise OSError(errno.ENOSPC, "No space left on device")
            write(path, *rest, **options)

        watch.check(WELL)
        monkeypatch.setattr(memory, "write_file", write_elsewhere)
        assert len(watch.check(DOWN, 8)["web"]) == 1

    @pytest.mark.parametrize("text", ["", "[]", '{"format": 1}', '{"format": 1, "ledger": 3}'])
    def test_a_damaged_memory_silences_nothing(self, watch, records, text):
        watch.check(WELL)
        reboot()
        (records / "alerts-f.json").write_text(text)
        assert watch.check(DOWN, 3)["web"][-1]["broken"] == ["it is down"]

    def test_nothing_is_judged_while_a_run_works_here_until_its_claim_lapses(self, watch, tmp_path):
        watch.check(WELL)
        (claim := tmp_path / "clawfleet-f.run").write_text("a run")
        got = watch.check(DOWN, 4)
        assert (got["web"], len(got["hea"])) == ([], 4)
        os.utime(claim, (0, time.time() - run_lock.LEASE_SECONDS - 1))
        assert len(watch.check(DOWN, 3)["web"]) == 1


def a_look(**settings):
    return checks.Look(Host(), {"user": "root", "fleet": "f", **settings}, memory.Memory())


@pytest.mark.parametrize("failure", [lambda _look: {}[SECRET], lambda _look: time.sleep(30)], ids=["breaks", "hangs"])
def test_a_check_that_fails_is_a_fault_and_the_rest_go_on(failure, monkeypatch, capsys):
    monkeypatch.setattr(checks, "_SECONDS", 1)
    monkeypatch.setattr(checks, "_OF_ANY_HOST", {"disks": failure, "units": lambda _look: {"a": "a is down"}})
    found = checks.look_at(a_look(user=None))
    assert "disks" not in found
    assert (list(found["check of disks"]), found["units"]) == (["fails"], {"a": "a is down"})
    assert SECRET not in repr(found) + capsys.readouterr().out


@pytest.mark.parametrize(("gateway", "judged"), [(WELL, True), (DOWN, False)])
def test_bots_are_judged_only_while_the_gateway_is_ready(gateway, judged, monkeypatch):
    monkeypatch.setattr(checks, "_OF_ANY_HOST", {})
    monkeypatch.setattr(checks, "_OF_A_GATEWAY", {"gateway": lambda _look: gateway["gateway"]})
    monkeypatch.setattr(checks, "_OF_A_READY_GATEWAY", {"bots": lambda _look: {}})
    assert ("bots" in checks.look_at(a_look())) == judged


def test_what_a_remote_said_of_a_backup_is_not_passed_on(monkeypatch):
    monkeypatch.setattr(checks.readings, "backups", lambda _host: {"error": SECRET})
    assert checks._backups(a_look()) == {"backup": "the last backup failed: see journalctl -u clawfleet-backup.service"}


def test_a_key_that_expires_soon_is_not_called_mended_while_tailscale_is_down(monkeypatch):
    look, said = a_look(), []
    soon, late = ((datetime.now(UTC) + timedelta(days=days)).isoformat() for days in (13, 15))
    for state, expiry in (("Running", soon), (None, None), ("Running", late)):
        monkeypatch.setattr(checks.readings, "tailnet", Mock(return_value={"state": state, "key_expiry": expiry}))
        for _time in range(3):
            look.memory.ledger.note({"tailnet": checks._tailnet(look)})
        said.append(look.memory.ledger.open_in("tailnet"))
    assert said == [{"key"}, {"key", "tailscale"}, set()]


def test_a_disk_at_its_limit_is_one_alert(monkeypatch):
    look, said = a_look(folders=[], disk_percent=90), ""
    for used in (89, 90, 90, 90, 89, 88, 90, 89, 87, 87):
        monkeypatch.setattr(checks, "_percent_used", lambda _mount, used=used: used)
        broken, mended = look.memory.ledger.note({"disks": checks._disks(look)})
        said += "B" if broken else "M" if mended else "."
    assert said == "...B.....M"


def test_openclaw_is_asked_about_bots_only_when_there_is_news_and_is_never_quoted(monkeypatch):
    look, asked, ready = a_look(), [], {}
    look.config = {"channels": {"telegram": {}}}
    account = {"accountId": "scout", "running": True}
    monkeypatch.setattr(checks, "readiness", lambda _port: ready)
    status = {"channelAccounts": {"telegram": [account]}}
    monkeypatch.setattr(checks.readings, "channels", lambda *_given: asked.append(1) or status)

    def six_checks():
        asked.clear()
        looks = (checks._take(look, "bots", checks._bots) for _time in range(6))
        return [text for found in looks for text in look.memory.ledger.note(found)[0]], len(asked)

    assert six_checks() == ([], 1)
    account.update(running=False, lastError=f"GET /bot{SECRET} failed")
    ready["failing"] = ["telegram"]
    assert six_checks() == (["telegram: not running (account scout)"], 3)
