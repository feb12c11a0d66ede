"""The generated files are up to date, and their generators work."""

from __future__ import annotations

from pathlib import Path

import pytest
import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from tools.generate import __main__ as generate
from tools.generate import readmes

from .support import REPOSITORY

EXAMPLES = yaml.safe_load(readmes.EXAMPLES.read_text())


def test_generated_files_are_up_to_date() -> None:
    assert generate.main(["--check"]) == 0, "Run: make generate"


def test_a_check_names_stale_files_and_a_run_writes_them_in_order(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]
) -> None:
    first, second = tmp_path / "first", tmp_path / "new/second"
    first.write_text("old")
    monkeypatch.setattr(generate, "REPOSITORY", tmp_path)
    monkeypatch.setattr(generate, "GENERATORS", (lambda: {first: "new"}, lambda: {second: first.read_text()}))
    assert generate.main(["--check"]) == 1
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == ["first", "new/second"]
    assert (first.read_text(), second.exists()) == ("old", False)
    assert generate.main([]) == 0
    assert second.read_text() == "new"
    assert generate.main(["--check"]) == 0


def test_a_readme_has_a_row_for_each_option_and_suboption() -> None:
    inner = {"mode": {"description": "Like <this>.", "required": True, "choices": ["ro", "rw"]}}
    words = ["V(a|b) for M(x.y.z),", "if O(on=true)."]
    options = {"items": {"description": words, "type": "list", "elements": "dict", "default": [], "options": inner}}
    assert readmes.readme("demo", {"short_description": "Show", "options": options}, "").splitlines()[-2:] == [
        r"| `items` | list of dict | `[]` | `a\|b` for `x.y.z`, if `on=true`. |",
        r"| `items[].mode` | str | required | Like \<this>. One of `ro`, `rw`. |",
    ]


@pytest.mark.parametrize("role", EXAMPLES)
def test_an_example_and_the_defaults_fit_their_roles_spec(role: str) -> None:
    (example,) = yaml.safe_load(EXAMPLES[role])
    given = example["roles"][0] if "roles" in example else example["vars"]
    given.pop("role", None)
    spec = yaml.safe_load((REPOSITORY / f"roles/{role}/meta/argument_specs.yml").read_text())
    defaults = yaml.safe_load((REPOSITORY / f"roles/{role}/defaults/main.yml").read_text())
    options = spec["argument_specs"]["main"]["options"]
    given = {name: defaults[name] for name in options if "{{" not in str(defaults[name])} | given
    assert ArgumentSpecValidator(options).validate(given).error_messages == []
