"""From the files of a hand-built gateway, through the module that finds them, to an inventory."""

from __future__ import annotations

import json
import os
import pwd
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._backends import openclaw_config_info
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.errors import HostError
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway import hand_built
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system import systemd
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Host
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.unit_files import parse_service
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._import.convert import import_config
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._import.draft import ImportRefusedError
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._import.host import LiveHost

from .import_support import LOOSE, Result, loose, result_of
from .support import SECRET, at, snapshot

CONFIG, DOTENV = "claw/.openclaw/openclaw.json", "claw/.openclaw/.env"
UNIT = "claw/.config/systemd/user/openclaw-gateway.service"
SERVICE = "[Service]\nExecStart=/usr/bin/node %h/lib/openclaw/dist/index.js gateway --port 19000\n"
PACKAGE = {
    "claw/lib/openclaw/dist/index.js": "",
    "claw/lib/openclaw/package.json": '{"name": "openclaw", "version": "2026.9.6"}',
}


@pytest.fixture
def live(tmp_path: Path, monkeypatch: pytest.MonkeyPatch, records: Path):
    users = [pwd.struct_passwd((name, "", 1000, 1000, "", f"{tmp_path}/{name}", "")) for name in ("claw", "other")]
    monkeypatch.setattr(pwd, "getpwall", lambda: users)
    for module in (hand_built, systemd):
        monkeypatch.setattr(module, "UNIT_DIR", str(tmp_path / "system"))
    monkeypatch.setattr(hand_built.GatewayUnit, "is_running", lambda *_: True)

    def run(files: dict[str, str], config: str | None = None) -> Result:
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text.encode())
        found = openclaw_config_info.apply(Host(), {"config": config})["gateway"]
        # The planner would refuse a home in a temporary folder.
        text = json.dumps(found).replace(str(tmp_path), "/home")
        host = LiveHost(json.loads(text))
        return result_of(import_config(host.found["config"], host.read, host))

    return run


def test_the_user_release_port_and_includes_come_from_the_host(live) -> None:
    found = live(
        {
            CONFIG: "{ // it's mine\n agents: {$include: /* here */ ['./parts/a.json5']}}",
            "claw/.openclaw/parts/a.json5": '{list: [{id: "a", identity: {"$include": "../who.json"}}]}',
            "claw/.openclaw/who.json": '{"name": "Ada"}',
            UNIT: SERVICE,
            "system/socat-bridge-docker0-vps-ssh.service": "ExecStart=socat TCP-LISTEN:2222,fork TCP:100.64.0.9:22",
            **PACKAGE,
        }
    )
    wanted = {"openclaw_user": "claw", "openclaw_version": "2026.9.6", "openclaw_port": 19000}
    assert {name: found.variables[name] for name in wanted} == wanted
    assert found.agents["a"]["identity"] == {"name": "Ada"}
    assert found.says("To do", "100.64.0.9:22", "set vps")
    assert not found.says("To do", "guess")


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_the_environment_is_carried_and_its_secrets_go_only_to_the_vault(live, saved) -> None:
    config = {
        "models": {"providers": {"p": {"apiKey": "${KEY}", "baseUrl": "http://example.org/v1"}}},
        **loose({"note": f"also {SECRET}-2222"}),
    }
    dotenv = f"# Mine\n\nexport KEY='{SECRET}-1111'\nTZ=Asia/Tokyo # here\nBRAVE_API_KEY={SECRET}-2222\nLANG=loses\n"
    unit = f'{SERVICE}Environment=PATH=/bin "LANG=a b" OPENCLAW_GATEWAY_TOKEN={SECRET}-3333\n'
    found = live({CONFIG: json.dumps(config), DOTENV: saved(dotenv), UNIT: unit})
    assert SECRET not in found.public
    assert found.variables["openclaw_providers"]["p"]["api_key"] == f"{SECRET}-1111"
    assert found.variables["openclaw_gateway_token"] == f"{SECRET}-3333"
    environment = found.variables["openclaw_environment"]
    assert (environment["TZ"], environment["LANG"]) == ("Asia/Tokyo", "a b")
    assert found.variables["openclaw_secrets"][environment["BRAVE_API_KEY"]["from_secret"]] == f"{SECRET}-2222"
    assert not environment.keys() & {"KEY", "PATH", "OPENCLAW_GATEWAY_TOKEN"}


@pytest.mark.parametrize(
    ("there", "wanted", "doubt"),
    [
        ([], "workspace", False),
        (["workspace-a"], "workspace-a", False),
        (["workspace", "workspace-a"], "workspace", True),
    ],
)
def test_the_default_agent_keeps_the_folder_that_it_used(live, there: list[str], wanted: str, doubt: bool) -> None:
    config = "{agents: {list: [{id: 'a', default: true}, {id: 'b'}]}}"
    found = live({CONFIG: config, **{f"claw/.openclaw/{name}/AGENTS.md": "" for name in there}})
    assert found.agents["a"]["workspace"] == f"/home/claw/.openclaw/{wanted}"
    assert found.says("To do", "may have used") == doubt


def test_a_variable_that_is_also_used_as_text_stays(live) -> None:
    config = {"gateway": {"auth": {"token": "$PASS"}}} | loose({"text": "a ${PASS}"})
    found = live({CONFIG: json.dumps(config), DOTENV: f"PASS={SECRET}"})
    assert at(found.planned, f"{LOOSE}.text") == "a ${PASS}"
    assert "PASS" in found.variables["openclaw_environment"]


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({CONFIG: "{}"}, "No systemd unit"),
        ({CONFIG: "{}", UNIT: SERVICE}, "unknown release"),
        ({"claw/.openclaw-work/openclaw.json": "{}", UNIT: f"{SERVICE}Environment=OPENCLAW_PROFILE=work"}, "move"),
    ],
)
def test_what_stands_in_the_way_of_adoption_is_to_do(live, files: dict[str, str], words: str) -> None:
    assert live(files).says("To do", words)


@pytest.mark.parametrize(("running", "kept"), [("2026.9.5", True), ("2026.11.3", True), ("2026.9.4", False)])
def test_a_gateway_keeps_any_release_that_can_be_taken_over(live, running: str, kept: bool) -> None:
    package = {name: text.replace("2026.9.6", running) for name, text in PACKAGE.items()}
    found = live({CONFIG: "{}", UNIT: SERVICE, **package})
    assert found.variables.get("openclaw_version") == (running if kept else None)
    assert found.says("To do", running, "Update it") != kept
    assert found.says("To do", "sandbox.lock", running) == (running == "2026.11.3")


def plugin_files(folder: str, plugin: str, **package: object) -> dict[str, str]:
    folder = f"claw/.openclaw/{folder}"
    return {f"{folder}/openclaw.plugin.json": json.dumps({"id": plugin}), f"{folder}/package.json": json.dumps(package)}


def project(folder: str, name: str, plugin: str, version: str, wanted: str = "^1") -> dict[str, str]:
    manifest = {f"claw/.openclaw/npm/projects/{folder}/package.json": json.dumps({"dependencies": {name: wanted}})}
    return manifest | plugin_files(f"npm/projects/{folder}/node_modules/{name}", plugin, name=name, version=version)


def test_installed_plugins_come_along_at_their_versions(live, tmp_path: Path) -> None:
    files = {
        CONFIG: "{plugins: {installs: {copied: {source: 'path'}}}}",
        **project("a", "@acme/notes", "notes", "1.2.3"),
        **project("earlier", "@acme/notes", "notes", "1.0.0"),
        **project("b", "@openclaw/tokenjuice", "tokenjuice", "2026.9.1"),
        **project("c", "packed", "packed", "1.0.0", "file:../packed.tgz"),
        **plugin_files("extensions/old", "old", name="old-plugin", version="0.4.0"),
        **plugin_files("extensions/mine", "mine", name="mine", version="1.0.0", private=True),
        **plugin_files("extensions/copied", "copied", name="copied", version="1.0.0"),
    }
    live(files)
    os.utime(tmp_path / "claw/.openclaw/npm/projects/earlier/package.json", (0, 0))
    found = live({})
    assert found.variables["openclaw_plugins"] == ["@acme/notes@1.2.3", "@openclaw/tokenjuice", "old-plugin@0.4.0"]
    assert found.says("To do", "Check that npm's old-plugin@0.4.0")
    for plugin in ("packed", "mine", "copied"):
        assert found.says("To do", f"plugins.entries.{plugin}", "did not come from npm")
        assert at(found.variables, f"openclaw_config.plugins.entries.{plugin}") == {"enabled": False}


def test_a_broken_env_file_is_named_with_its_line_and_not_quoted(live) -> None:
    with pytest.raises(ImportRefusedError, match=r"\.env, line 3") as caught:
        live({CONFIG: "{}", DOTENV: f"A=1\n\nB='{SECRET}\n"})
    assert SECRET not in str(caught.value)


def test_an_include_that_is_a_link_out_of_the_folder_is_not_read(live, tmp_path: Path) -> None:
    live({CONFIG: "{}", "outside.json": "{}"})
    (tmp_path / "claw/.openclaw/in.json").symlink_to(tmp_path / "outside.json")
    with pytest.raises(ImportRefusedError, match="no such file in the config's folder"):
        live({CONFIG: "{$include: 'in.json'}"})


def test_none_or_several_gateways_are_named(live, tmp_path: Path) -> None:
    with pytest.raises(HostError, match="No user here"):
        live({})
    with pytest.raises(HostError, match=r"\(claw\).*\(other\).*import_config"):
        live({CONFIG: "{}", "other/.openclaw/openclaw.json": "{}"})
    assert live({}, f"{tmp_path}/other/.openclaw/openclaw.json").variables["openclaw_user"] == "other"


def test_a_unit_that_only_calls_the_gateway_is_not_taken_for_it(live) -> None:
    assert live({CONFIG: "{}", UNIT: "ExecStart=/usr/bin/openclaw gateway restart"}).says("To do", "No systemd unit")


def test_a_drop_in_resets_and_adds() -> None:
    unit = "ExecStart=/a\nEnvironment=A=1\nEnvironmentFile=-%h/x\n"
    drop_in = 'ExecStart=\nExecStart=-/b \\\n# note\n  "c d"\nEnvironment=\nEnvironment = B=50%%h\n'
    service = parse_service([unit, drop_in], "/home/u")
    assert (service.command, service.environment) == (["/b", "c d"], {"B": "50%h"})
    assert service.environment_files == ["/home/u/x"]


@pytest.mark.parametrize("policy", ["pairing", "allowlist"])
def test_paired_people_and_a_token_in_the_environment_are_found(live, tmp_path: Path, policy: str) -> None:
    (folder := tmp_path / "claw/.openclaw/state").mkdir(parents=True)
    paired = [("telegram", "default", "1000002"), ("telegram", "other", "1000003"), ("slack", "default", "U01ABCDEF")]
    with closing(sqlite3.connect(folder / "openclaw.sqlite")) as database, database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("CREATE TABLE channel_pairing_allow_entries (channel_key, account_id, entry)")
        database.executemany("INSERT INTO channel_pairing_allow_entries VALUES (?, ?, ?)", paired)
    before = snapshot(folder)
    config = json.dumps({"channels": {"telegram": {"dmPolicy": policy, "allowFrom": ["1000001"]}}})
    found = live({CONFIG: config, DOTENV: f"TELEGRAM_BOT_TOKEN={SECRET}", UNIT: SERVICE, **PACKAGE})
    people = ["1000001", "1000002"] if policy == "pairing" else ["1000001"]
    assert found.agents["main"]["telegram"] == {"token": SECRET, "dm_users": people}
    assert found.variables["openclaw_environment"] == {"TELEGRAM_BOT_TOKEN": ""}
    assert not found.says("To do", "paired")
    assert snapshot(folder) == before
