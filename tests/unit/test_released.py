"""What was written against a release keeps working. harness.releases makes the fixtures; nobody edits them."""

from __future__ import annotations

import json

import pytest
from harness.releases import FIXTURES, RELEASES, planned_sandboxes, public_names

from .support import REPOSITORY


@pytest.fixture(params=RELEASES)
def release(request):
    return json.loads((FIXTURES / f"{request.param}.json").read_text(encoding="utf-8"))


def test_no_public_name_is_gone_and_no_module_needs_more(release):
    now, broken = public_names(REPOSITORY), {}
    for subject, text in release["names"].items():
        old, new = set(text.split()), set(now.get(subject, []))
        # An option that has no choices any more takes each of its old ones.
        free = new - {name.partition("=")[0] for name in new if "=" in name}
        gone = {name for name in old - new if name.partition("=")[0] not in free}
        broken[subject] = new - old if subject.endswith(" needs") else gone
    assert release["names"].keys() - now.keys() == set()
    assert {subject: names for subject, names in broken.items() if names} == {}


@pytest.mark.parametrize("name", ["example", "lab"])
def test_its_inventories_still_plan_and_their_agents_keep_what_they_installed(release, name, tmp_path):
    inventory = release["inventories"][name]
    for path, text in inventory["files"].items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text, encoding="utf-8")
    assert planned_sandboxes(REPOSITORY, tmp_path) == inventory["sandboxes"]
