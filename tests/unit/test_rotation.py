"""Rotation of link keys, with real OpenSSL: wherever it stops and whoever is away, every path works."""

from __future__ import annotations

import itertools
import json
import os
from pathlib import Path

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._backends import gateway_link, token_rotation
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.errors import HostError
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway import link_keys as keys
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system import files as host_files
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Account, Host
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.rotation import KINDS, Rotation, chosen_kinds

from .support import Data, at, needs_root, sound

STEPS = ("offer", "add", "switch", "drop")
SETTINGS = "plugins.entries.clawfleet.config"
FOREIGN = {"address": "100.64.0.9", "user": "guest", "host_key": "ssh-ed25519 AAAA" + "A" * 64}


class Fleet:
    """Gateways in folders. a and b call each other, and b calls c."""

    def __init__(self, folder: Path, monkeypatch: pytest.MonkeyPatch) -> None:
        self.folder, self.monkeypatch = folder, monkeypatch
        self.plans = plans_of(
            a={"one": {"talks_to": ["one@b", "two"]}, "two": {}},
            b={"one": {"talks_to": ["one@a", "one@c"]}},
            c={"one": {}},
        )
        (folder / "ask.js").write_text(keys.SPARE_TOKENS)
        monkeypatch.setattr(token_rotation, "PLUGIN_DIR", str(folder))
        monkeypatch.setattr(token_rotation, "is_managed", lambda _path: True)
        monkeypatch.setattr(token_rotation, "put_in_force", lambda _host, _user, files, *_: self.write(files))
        self.site("abc")

    @staticmethod
    def write(files: dict[str, str]) -> None:
        for path, text in files.items():
            host_files.write_file(path, text)

    def enter(self, name: str) -> Host:
        home = self.folder / name
        self.monkeypatch.setattr(host_files, "STATE_DIR", str(home))
        for path in ("KEY_PATH", "NEXT_PATH", "PREVIOUS_PATH"):
            self.monkeypatch.setattr(keys, path, str(home / path))
        self.monkeypatch.setattr(token_rotation, "find_account", lambda _: Account(name, os.getuid(), 0, str(home)))
        return Host()

    def site(self, names: str) -> None:
        public = {name: keys.ensure_key(self.enter(name)) for name in names}
        for name in names:
            host, plan = self.enter(name), self.plans[name]["gateway"]
            given = [{**p, "address": "100.64.0.1", "public_key": public.get(p["name"])} for p in plan["link"]["peers"]]
            host_files.write_record(host, keys.RECORD, {"peers": gateway_link.merged_peers(given)})
            config = keys.with_tokens(plan["config"], keys.pair_tokens(host, plan["link"]["pair_tokens"], name))
            texts = {"openclaw.json": config, "clawfleet-secrets.json": {"gateway": name}}
            self.write({f"{self.folder}/{name}/.openclaw/{file}": json.dumps(data) for file, data in texts.items()})

    def call(self, name: str, step: str, **given: object) -> Data:
        plan = self.plans[name]["gateway"]
        params = {
            "user": name,
            "timeout": 1,
            "renew": [],
            "own_key": False,
            "config": plan["config"],
            **plan["link"],
            **given,
        }
        return token_rotation.apply(self.enter(name), {**params, "step": step})

    def rotate(self, names: str = "abc", *, lost: tuple[str, str] | None = None) -> str:
        """`lost` is a step, and the gateway that fails before it."""
        results: dict[tuple[str, str], Data] = {}
        present = set(names)
        rotation = Rotation(self.plans.__getitem__, lambda *key: results.get(key, {}), present, ["peer_tokens"])
        for step in STEPS:
            given = {name: rotation.link(name, step) for name in sorted(present)}
            for name, options in given.items():
                if lost == (step, name):
                    present.remove(name)
                    continue
                results[name, f"__fleet_rotation_link_{step}"] = {"ok": True, **self.call(name, step, **options)}
                self.assert_paths_work()
        return "".join(rotation.summary(name, fixed=False) for name in sorted(present))

    def config(self, name: str) -> Data:
        return json.loads((self.folder / name / ".openclaw/openclaw.json").read_text())

    def accepted(self, name: str) -> set[str]:
        return {peer["token"] for peer in at(self.config(name), "channels.a2a.peers").values()}

    def assert_paths_work(self) -> None:
        for name in "ab":
            for path in at(self.config(name), f"{SETTINGS}.agents.one.talksTo").values():
                offered = {path["token"], *path.get(keys.SPARE_TOKENS, [])}
                assert len(offered & self.accepted(path.get("gateway", name))) == 1


def plans_of(**gateways: Data) -> Data:
    return sound({"openclaw_agents": {}}, **{name: {"openclaw_agents": agents} for name, agents in gateways.items()})


@pytest.fixture
def fleet(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Fleet:
    return Fleet(tmp_path, monkeypatch)


@needs_root
@pytest.mark.parametrize(
    ("lost", "between"), list(zip(itertools.product(STEPS[1:], "ab"), itertools.cycle(["a", "abc", "b", ""])))
)
def test_a_rerun_finishes_wherever_a_gateway_was_lost(fleet: Fleet, lost: tuple[str, str], between: str) -> None:
    before = fleet.accepted("b") | fleet.accepted("c")
    assert "Pending" in fleet.rotate(lost=lost) or lost[0] == "drop"
    fleet.site(between)
    fleet.assert_paths_work()
    assert fleet.rotate().count("Rotated: the link key") == 3
    configs = [fleet.config(name) for name in "abc"]
    assert not any(word in json.dumps(configs) for word in (*before, keys.SPARE_TOKENS))
    assert [path.name for path in fleet.folder.glob("*/*_PATH")] == ["KEY_PATH"] * 3
    fleet.site("abc")
    assert [fleet.config(name) for name in "abc"] == configs


@needs_root
def test_a_gateway_keeps_its_key_while_a_peer_is_away(fleet: Fleet) -> None:
    at_b, at_c = fleet.accepted("b"), fleet.accepted("c")
    assert "until a run includes c" in fleet.rotate("ab")
    assert (fleet.accepted("b") & at_b, fleet.accepted("c")) == (set(), at_c)


@needs_root
@pytest.mark.parametrize("what", ["gateway", "pairs"])
def test_renewing_changes_the_local_tokens_and_no_others(fleet: Fleet, what: str) -> None:
    before = fleet.accepted("a")
    fleet.call("a", "renew", renew=[what])
    fleet.assert_paths_work()
    assert (len(before), len(fleet.accepted("a") & before)) == (2, 1)
    stored = json.loads((fleet.folder / "a/.openclaw/clawfleet-secrets.json").read_text())
    assert (stored["gateway"] == "a") == (what == "pairs")


@needs_root
def test_a_path_that_would_keep_its_token_or_an_old_plugin_stops_it(fleet: Fleet) -> None:
    with pytest.raises(HostError, match="paths that the inventory no longer has"):
        fleet.call("a", "renew", renew=["gateway"], config={})
    (fleet.folder / "ask.js").write_text("")
    with pytest.raises(HostError, match="too old"):
        fleet.call("a", "offer", own_key=True)


def test_a_key_on_someone_elses_vps_is_never_called_rotated() -> None:
    plans, results = plans_of(a={"one": {"vps": FOREIGN}}), {}
    rotation = Rotation(plans.__getitem__, lambda _host, name: results.get(name[17:], {}), ["a"], ["ssh_keys"])
    results["key_offer"] = {"agents": {"one": {"public_key": "OLD", "next_public_key": "NEW", "resumed": False}}}
    assert rotation.ssh_agents("a", "switch") == []
    assert rotation.summary("a", fixed=False).endswith("rotate again:\n  NEW\n")
    results["key_offer"]["agents"]["one"]["resumed"] = True
    assert len(rotation.ssh_agents("a", "switch")) == 1
    results["key_switch"] = {"agents": {"one": {"fault": None}}}
    assert rotation.summary("a", fixed=False).endswith("removes it:\n  OLD\n")


def test_a_token_that_the_inventory_fixes_is_reported() -> None:
    rotation = Rotation(plans_of(a={"one": {}}).__getitem__, lambda *_: {}, ["a"], KINDS)
    assert (rotation.renewals("a", fixed=True), rotation.renewals("a", fixed=False)) == ([], ["gateway"])
    assert "Change openclaw_gateway_token" in rotation.summary("a", fixed=True)


def test_kinds_are_read_as_people_type_them() -> None:
    assert chosen_kinds("SSH-keys, peer_tokens") == chosen_kinds(["ssh_keys", "peer_tokens"])
    for wrong in ("", "ssh", True):
        with pytest.raises(ValueError, match="ssh_keys, gateway_tokens"):
            chosen_kinds(wrong)
