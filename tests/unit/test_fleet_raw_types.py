"""Raw config against the release's keys and types, with no host and no OpenClaw."""

from __future__ import annotations

import pytest
import yaml
from ansible_collections.clawfleet.sandbox.plugins.module_utils._lock.shapes import shapes_of
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._inventory.config_types import Typing
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.step import Scene
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.steps import STEPS

from .lock_support import LATER, lock, planned
from .support import SECRET, at, config_of, nested, refusals, sound, with_scout

DEFAULTS = "agents.defaults"


def raw(key, text):
    return {"openclaw_agents": {"scout": {}}, "openclaw_config": nested(key, yaml.safe_load(text))}


@pytest.mark.parametrize(
    ("key", "typed", "meant"),
    [
        (f"{DEFAULTS}.thinkingDefault", "off", "off"),
        (f"{DEFAULTS}.verboseDefault", "on", "on"),
        (f"{DEFAULTS}.maxConcurrent", '"4"', 4),
        (f"{DEFAULTS}.skipBootstrap", '"True"', True),
        ("channels.telegram.allowFrom", "[1000001]", [1000001]),
        ("logging.level", '"${LEVEL}"', "${LEVEL}"),
        ("plugins.entries.github-copilot.config.discovery", "{}", {}),
        ("logging.file", '"123"', "123"),
    ],
)
def test_yamls_guesses_are_read_as_meant(key, typed, meant):
    found = at(config_of(raw(key, typed)), key)
    assert (found, type(found)) == (meant, type(meant))


def test_a_bindings_id_is_text():
    binding = "[{agentId: scout, match: {channel: telegram, peer: {kind: group, id: -1001234567890}}}]"
    assert config_of(raw("bindings", binding))["bindings"][0]["match"]["peer"]["id"] == "-1001234567890"


@pytest.mark.parametrize(
    ("key", "typed", "words"),
    [
        (f"{DEFAULTS}.thinkingDefualt", "low", "is not a key of OpenClaw 2026.9.6. Did you mean thinkingDefault?"),
        ("channels.slack.bot_mode", "x", "is not a key"),
        (f"{DEFAULTS}.thinkingDefault", "hihg", "Did you mean high?"),
        (f"{DEFAULTS}.thinkingDefault", "on", "Use one of: adaptive, high"),
        (f"{DEFAULTS}.heartbeat.activeHours.end", "22:30", "YAML reads it as a whole number. Put it in quotes."),
        ("channels.signal.account", "+15555550100", "Put it in quotes."),
        (f"{DEFAULTS}.userTimezone", "no", "YAML reads it as true or false. Put it in quotes."),
        (f"{DEFAULTS}.maxConcurrent", SECRET, "must be a whole number"),
        (f"{DEFAULTS}.maxConcurrent", '"1.5"', "must be a whole number"),
        ("channels.whatsapp.allowFrom", "someone", "Write it like [one, two]."),
        ("channels.telegram.streaming", "partial", "must be a mapping"),
    ],
)
def test_what_openclaw_would_refuse_is_refused_with_the_fix(key, typed, words):
    [(variable, said)] = refusals(raw(key, typed)).items()
    assert variable == f"openclaw_config.{key}"
    assert words in said
    assert SECRET not in said


def test_an_agents_config_and_a_providers_models_are_checked_too():
    given = with_scout("config: {skils: []}", "openclaw_providers: {a: {models: [{id: m, contextWindow: big}]}}")
    assert list(refusals(given)) == [
        "openclaw_providers.a.models[0].contextWindow",
        "openclaw_agents.scout.config.skils",
    ]


def test_what_follows_from_raw_config_sees_what_was_meant():
    [scout] = sound(with_scout('config: {tools: {codeMode: "true"}}'))["gw"]["gateway"]["reach"]
    assert scout["host_access"] == ["Code Mode runs its JavaScript in the gateway"]


def test_an_acknowledged_key_is_left_to_openclaw():
    given = raw("channels.slack.newKey", "1") | {"openclaw_acknowledge": ["channels.slack.newKey"]}
    assert at(config_of(given), "channels.slack.newKey") == 1


def test_without_the_keys_the_plan_says_so_and_a_new_gateway_checks_early(tmp_path):
    def is_tried_early(gateway):
        return STEPS["first_config_trial"].applies(Scene({"gateway": gateway}, "gw", lambda *_: {"user": None}))

    (lock(tmp_path) / "config-keys.json").unlink()
    gateway, problems, warnings = planned(tmp_path, openclaw_version=LATER, openclaw_config={"anything": 1})
    assert (problems, gateway["config"]["anything"]) == ([], 1)
    assert warnings[1].startswith("openclaw_config: is unchecked here")
    assert len(planned(tmp_path, openclaw_version=LATER)[2]) == 1
    assert (is_tried_early(gateway), is_tried_early(planned(tmp_path)[0])) == (True, False)


def test_a_shape_takes_all_that_any_alternative_of_its_schema_takes():
    def closed(**keys):
        return {"type": "object", "properties": keys, "additionalProperties": False}

    choices = [closed(kind={"const": "a"}, size={"type": "integer"}), closed(kind={"enum": ["b"]}), {"const": False}]
    schema = closed(one={"anyOf": choices}, free={"$ref": "#/x"}, open={"type": "object"}) | {"description": "Words."}
    found, shapes = [], shapes_of(schema)
    typing = Typing(shapes, found.append)
    for config in ({"one": {"kind": "b", "size": 1}}, {"one": False}, {"free": [1], "open": {"x": {"y": 1}}}):
        assert (typing.check(config), found) == (config, [])
    typing.check({"one": {"kind": "c", "size": [], "more": 1}})
    assert [misfit.path[-1] for misfit in found] == ["kind", "size", "more"]
    assert "Words" not in str(shapes)
