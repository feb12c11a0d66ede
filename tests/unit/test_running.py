"""The gateway's real command line and listeners, and foreign containers."""

from __future__ import annotations

from types import SimpleNamespace

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway import process
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway import unit as gateway_unit
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway.launcher import LAUNCHER_PATH
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system import network, systemd
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Account, Host
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.network import Listener
from ansible_collections.clawfleet.sandbox.plugins.module_utils._verify import running

COMMAND = gateway_unit.command(Account("a", 1, 1, "/a"), "/node", "/program")
OURS, LAN = f"{LAUNCHER_PATH} run", "/usr/local/bin/openclaw gateway run --bind lan --token=planted"


def environment(started):
    return "HOME=/a\0" + (f"{gateway_unit.COMMAND_LINE_VARIABLE}={started}\0" if started else "")


def listener(address, port=18789):
    return Listener("tcp", address, None, port, "openclaw-gatewa", 7)


def config(bind="loopback"):
    return {"gateway": {"port": 18789, "bind": bind}}


@pytest.mark.parametrize(
    ("unit", "started", "command", "verdict", "cause"),
    [
        (OURS, "gateway run", COMMAND, "pass", ""),
        (LAN, "gateway run", COMMAND, "fail", "with --bind --token."),
        (OURS, "gateway run --bind lan --token planted", COMMAND, "fail", "with --bind --token."),
        (OURS, None, COMMAND, "fail", "another command"),
        ("/usr/local/bin/openclaw gateway run", None, "", "unproven", "earlier release"),
    ],
)
def test_verify_reads_the_command_line(unit, started, command, verdict, cause):
    shown = f"ExecStart={{ path=/x ; argv[]={unit} ; ignore_errors=no ; start_time=[n/a] ; pid=0 }}"
    check = running.command_check(shown, environment(started), command)
    assert check.verdict == verdict
    assert cause in (check.cause or "")


@pytest.mark.parametrize(
    ("own", "bind", "verdicts"),
    [
        ([listener("127.0.0.1"), listener("::1"), listener("127.0.0.1", 18791)], "loopback", ["pass"]),
        ([listener("127.0.0.1"), listener("0.0.0.0")], "loopback", ["fail"]),
        ([listener("*")], "loopback", ["fail"]),
        ([listener("0.0.0.0")], "lan", ["note"]),
        ([listener("127.0.0.1"), listener("100.64.0.1", 3978)], "loopback", ["pass", "note"]),
        ([], "loopback", ["fail"]),
    ],
)
def test_verify_reads_the_listeners(own, bind, verdicts):
    assert [check.verdict for check in running.listener_checks(own, config(bind))] == verdicts


@pytest.mark.parametrize(
    ("found", "bind", "started", "departure"),
    [
        (listener("127.0.0.1"), "loopback", "gateway run", None),
        (listener("0.0.0.0"), "loopback", "gateway run", "it listens on 0.0.0.0, not on loopback alone"),
        (listener("0.0.0.0"), "lan", "gateway run", None),
        (listener("0.0.0.0", 8000), "loopback", "gateway run", None),
        (listener("127.0.0.1"), "loopback", "gateway run --auth none", "it was started with another command line"),
        (listener("127.0.0.1"), "loopback", None, "it was started with another command line"),
    ],
)
def test_so_does_a_run(monkeypatch, found, bind, started, departure):
    monkeypatch.setattr(process, "listeners", lambda _: [found])
    monkeypatch.setattr(process, "read_text", lambda path: environment(started) if "environ" in path else COMMAND)
    monkeypatch.setattr(network, "unit_of_process", lambda _: gateway_unit.UNIT)
    monkeypatch.setattr(systemd, "show_unit", lambda *_: SimpleNamespace(pid=7))
    assert process.departure(Host(), config(bind), 18789) == departure


@pytest.mark.parametrize("check_mode", [True, False])
def test_only_a_drop_in_that_replaces_the_command_is_set_aside(tmp_path, monkeypatch, check_mode):
    (folder := tmp_path / f"{gateway_unit.UNIT}.d").mkdir()
    (folder / "lan.conf").write_text(text := f"[Service]\nExecStart=\nExecStart={LAN}\n")
    (folder / "other.conf").write_text("[Service]\n#ExecStart=\nExecStartPost=/bin/true\n")
    monkeypatch.setattr(process, "_DROP_INS", [f"{folder}/*.conf"])
    monkeypatch.setattr(systemd, "reload_manager", lambda _: None)
    host = Host(check_mode=check_mode)
    assert process.set_aside_other_commands(host, SimpleNamespace(drop_ins=())) == [f"{folder}/lan.conf"]
    assert {path.name for path in folder.glob("*.conf")} == {"other.conf", *["lan.conf"] * check_mode}
    assert [path.read_text() for path in folder.glob("lan.conf*")] == [text]
    assert "planted" not in repr(host)


def container(name, *networks, agent=None, mode="default", published=None):
    return {
        "Id": f"id-{name}",
        "Name": f"/{name}",
        "Config": {"Labels": agent and {"openclaw.sessionKey": f"agent:{agent}:workspace:1"}},
        "HostConfig": {"NetworkMode": mode},
        "NetworkSettings": {
            "Networks": dict.fromkeys(networks),
            "Ports": {"80/tcp": published and [{"HostIp": published, "HostPort": "8080"}]},
        },
    }


@pytest.mark.parametrize(
    ("other", "verdict"),
    [
        (container("web", "bridge"), "pass"),
        (container("clawfleet-2", "clawfleet-scout", "clawfleet-scout.browser", agent="scout"), "pass"),
        (container("web", "bridge", "clawfleet-scout"), "fail"),
        (container("web", "clawfleet-scout.browser"), "fail"),
        (container("web", mode="container:id-clawfleet-1"), "fail"),
        (container("clawfleet-2", "clawfleet-scout", agent="scout2"), "fail"),
    ],
)
def test_a_stranger_on_an_agents_network(other, verdict):
    own = container("clawfleet-1", "clawfleet-scout", agent="scout")
    assert running.network_check([own, other], "scout").verdict == verdict


@pytest.mark.parametrize(("address", "noted"), [("0.0.0.0", True), ("::", True), ("127.0.0.1", False), (None, False)])
def test_a_published_port_is_a_note(address, noted):
    notes = [(check.verdict, check.attempt) for check in running.published_notes([container("web", published=address)])]
    assert notes == [("note", f"the container web publishes {address}:8080")] * noted
