"""A skill's requirements, in the forms in which people write them."""

from __future__ import annotations

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.skill_needs import (
    Supply,
    as_written,
    for_sandbox,
    unmet,
)

SUPPLY = Supply({"gh", "jq", "g++"}, {"TOKEN"})
FORMS = [
    'metadata: {"openclaw": {"requires": {"bins": ["gh", "jq"]}, "install": [{"bins": ["other"]}]}}',
    "metadata: {clawdbot: {install: [{bins: ['gh']}], requires: {bins: ['g++', 'gh',],},},}",
    'metadata:\n  {\n    "openclaw":\n      {\n        "requires":\n          {\n "bins":\n [\n"gh", // why\n],\n}}}',
    "metadata:\n  openclaw:\n    requires:\n      bins:\n        - gh  # the CLI\n        - jq\n    os: [linux]",
    "metadata:\n  openclaw:\n    requires:\n\n      bins:\n      - gh\n    install:\n      - bins: [gh]",
    "metadata:\n  openclaw:\n    requires:\n      bins: gh, jq",
]


def skill(head):
    return f"---\nname: x\ndescription: Reads bins: [gh]\n{head}\n---\nrequires: {{bins: [gh]}}\n"


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
@pytest.mark.parametrize("head", FORMS)
def test_only_a_requirement_that_is_met_is_renamed_and_that_can_be_undone(head, saved):
    text = saved(skill(head))
    adapted = for_sandbox(text, SUPPLY)
    assert (adapted.count("InSandbox"), unmet(adapted, Supply()), as_written(adapted)) == (1, set(), text)
    assert (unmet(text, Supply({"jq"})), for_sandbox(text, Supply({"jq"}))) == ({"bins"}, text)


def test_each_kind_is_judged_by_itself():
    text = skill("metadata: {openclaw: {requires: {anyBins: [no, gh], env: [TOKEN, MORE], config: [a.b]}}}")
    assert for_sandbox(text, SUPPLY) == text.replace("anyBins", "anyBinsInSandbox")
    assert for_sandbox(text, Supply(env={"TOKEN", "MORE"})) == text.replace("env", "envInSandbox")


@pytest.mark.parametrize("text", [skill("homepage: x"), "requires: {bins: [gh]}", "", "---\nrequires: {bins: [gh]}"])
def test_text_outside_the_head_is_no_requirement(text):
    assert for_sandbox(text, SUPPLY) == text
