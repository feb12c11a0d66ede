"""fleet_backups, as people write it."""

from __future__ import annotations

import json

import pytest
import yaml
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._inventory.host_secrets import host_secrets
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.backup_step import BACKUPS
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.mcp_servers import withheld
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.step import Scene, value_of

from .step_support import RECIPIENT, results
from .support import SECRET, refusals, sound, with_scout

BARE = "openclaw_agents: {}"


def backups(entry="", keys=RECIPIENT):
    return f"fleet_backups: {{encrypt_to: {keys}, {entry}}}\n"


def read(text):
    return sound(BARE, vps=text)["vps"]["settings"]["fleet_backups"]


def test_a_key_is_all_that_it_needs():
    assert read(backups()) == {"at": "03:00", "keep": 14, "encrypt_to": [RECIPIENT], "upload": None} | {
        "signers": "backup-signers.txt"
    }
    assert read("fleet_backups: false") is read("{}") is None


@pytest.mark.parametrize("keys", ['["{0}\\n", {0}]', '"# public key: {0}"', '"Public key: {0}\\n"', '"{0}, {0}"'])
def test_a_key_may_be_pasted_as_it_is_printed(keys):
    assert read(backups(keys=keys.format(RECIPIENT)))["encrypt_to"] == [RECIPIENT]


@pytest.mark.parametrize(("given", "read_as"), [("03:00", "03:00"), ('"3:05"', "03:05"), ('"23:30:00"', "23:30")])
def test_times(given, read_as):
    assert read(backups(f"at: {given}"))["at"] == read_as


@pytest.mark.parametrize(
    ("text", "variable", "said"),
    [
        (backups("at: 23:30"), "at", "with the quotes"),
        (backups('at: "24:00"'), "at", "not a time of day"),
        (backups("keep: 0"), "keep", "from 1 to 1000"),
        ("fleet_backups: {keep: 3}", "encrypt_to", "is missing"),
        (backups(keys="[]"), "encrypt_to", "is empty"),
        (backups(keys=f"AGE-SECRET-KEY-1{SECRET}"), "encrypt_to[0]", "is a private key"),
        (backups(keys=RECIPIENT[:-2] + RECIPIENT[-1] + RECIPIENT[-2]), "encrypt_to[0]", "has a wrong character"),
        (backups(keys=RECIPIENT[:-1]), "encrypt_to[0]", "is not an age public key"),
        (backups("upload: {type: s3}"), "upload.path", "my-bucket/fleet"),
        (backups("upload: {path: b}"), "upload.type", "is missing"),
        (backups("upload: 's3:bucket'"), "upload", "must be a mapping"),
        (backups("upload: {type: s3, path: b, access-key-id: x}"), "upload.access-key-id", "as rclone.conf has it"),
        (backups("upload: {type: s3, path: b, key: {from_secret: s3}}"), "upload.key.from_secret", "names nothing"),
    ],
)
def test_mistakes(text, variable, said):
    found = refusals(BARE, vps=text)
    assert list(found) == [f"fleet_backups.{variable}"]
    assert said in found[f"fleet_backups.{variable}"]
    assert SECRET not in str(found)


def test_a_run_refuses_an_option_that_is_no_text():
    found = refusals(BARE, vps=backups("upload: {type: drive, path: b, token: {a: b}}"), need_secrets=True)
    assert found["fleet_backups.upload.token"].startswith("is not text")


def test_the_remotes_options_stay_out_of_the_plan_and_reach_a_vps():
    upload = "type: S3, path: b/c, port: 22, no_head: true, v2_auth: false, region: '', key: {from_secret: s3}"
    variables = yaml.safe_load(backups(f"upload: {{{upload}}}") + f'openclaw_secrets: {{s3: "{SECRET}\\n"}}')
    plan = sound(BARE, vps=variables)["vps"]
    assert SECRET not in json.dumps(plan)
    sent = host_secrets(plan["settings"], variables, lambda value: value)
    options = {"type": "s3", "path": "b/c", "port": "22", "no_head": "true", "v2_auth": "false", "key": SECRET}
    assert {name: json.loads(text) for name, text in sent.items()} == {"fleet_backups.upload": options}


def test_the_gateway_does_not_get_the_remotes_secret():
    text = backups("upload: {type: s3, path: b, key: {from_secret: s3}}") + "openclaw_secrets: {s3: one, other: two}"
    assert withheld(sound(with_scout(rest=text))["gw"]["gateway"]) == ["secret.s3"]


@pytest.mark.parametrize(("residents", "applies"), [([], False), (["backup"], True)])
def test_without_the_variable_the_step_is_only_for_a_host_that_has_a_timer(residents, applies):
    at = Scene(sound(BARE)["vps"], "vps", lambda *_: {"residents": residents})
    assert (bool(BACKUPS.applies(at)), value_of(BACKUPS.options["state"], at)) == (applies, "absent")
    assert list(BACKUPS.packages({"__fleet_backup_state": "absent"}.get)) == []


def test_only_workspaces_outside_the_usual_folder_are_named():
    plan = sound("openclaw_agents: {one: {}, two: {workspace: /srv/two}}\n" + backups())["gw"]
    assert value_of(BACKUPS.options["workspaces"], Scene(plan, "gw", lambda *_: {})) == ["/srv/two"]


def test_a_change_to_the_timer_is_no_reason_to_verify_agents():
    assert not results(registered={"gw": {BACKUPS.register: {"changed": True}}}).has_changed("gw")
    assert results(registered={"gw": {"socat_bridges_result": {"changed": True}}}).has_changed("gw")
