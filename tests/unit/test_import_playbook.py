"""playbooks/import.yml and then plan.yml, run as an operator runs them."""

from __future__ import annotations

import importlib.util
import json
from pathlib import Path

import pytest
from ansible.errors import AnsibleActionFail
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._controller.requirements import require_libraries

from .import_support import LOOSE, loose
from .support import REPOSITORY, SECRET, ansible, at, snapshot

TEXTS = ["{{ 6 * 7 }}", "{% raw", "a {# b #}", "#jinja2: x", "no", "1:30", "~", " a\n\u2028b\u0085\t", "${HOME}"]
CONFIG = {
    "agents": {"list": [{"id": "no", "identity": {"theme": "{{ message }}"}}, {"id": "7"}]},
    "gateway": {"bind": "lan", "auth": {"token": f"{{{{ {SECRET}"}},
    **loose({"texts": TEXTS, "{{ key }}": {"on": 1e21}, "${KEY}": "*", "<<": "="}),
}


def run(folder: Path, playbook: str, *words: str, status: int = 0) -> str:
    done = ansible("playbook", REPOSITORY / f"playbooks/{playbook}.yml", *words, home=folder)
    assert done.returncode == status, done.stdout + done.stderr
    assert SECRET not in done.stdout + done.stderr
    return " ".join((done.stdout + done.stderr).split())


def run_import(folder: Path, host: str, *words: str, status: int = 0) -> str:
    given = f"import_file=old.json import_host={host} import_dir=fleet"
    return run(folder, "import", "-e", given, "-vvv", "--diff", *words, status=status)


def test_two_hosts_are_imported_and_planned(tmp_path: Path) -> None:
    fleet, vault = tmp_path / "fleet", tmp_path / "fleet/host_vars/east/vault.yml"
    (tmp_path / "old.json").write_text(json.dumps(CONFIG))
    assert "changed=1" in run_import(tmp_path, "east", "--check")
    assert not fleet.exists()
    assert "gateway.bind" in run_import(tmp_path, "east")
    assert [path for path in fleet.rglob("*.*") if SECRET in path.read_text()] == [vault]
    assert vault.stat().st_mode & 0o777 == 0o600
    before = snapshot(fleet)
    assert "changed=0" in run_import(tmp_path, "east")
    assert snapshot(fleet) == before

    (tmp_path / "old.json").write_text("{}")
    assert "never overwrites" in run_import(tmp_path, "east", status=2)
    assert snapshot(fleet) == before
    run_import(tmp_path, "west")

    (tmp_path / "password").write_text("sesame")
    assert ansible("vault", "encrypt", "--vault-password-file=password", vault, home=tmp_path).returncode == 0
    # The way that an editor on Windows leaves it.
    edited = vault.with_name("openclaw.yml")
    edited.write_text(edited.read_text(encoding="utf-8"), encoding="utf-8-sig", newline="\r\n")
    run(tmp_path, "plan", "-i", "fleet", "-e", "plan_dir=out", "--vault-password-file=password")
    planned = json.loads((tmp_path / "out/east/openclaw.json").read_bytes())
    assert at(planned, LOOSE) == at(CONFIG, LOOSE)
    assert at(planned, "agents.entries.no.identity.theme") == "{{ message }}"
    assert at(planned, "agents.entries.7.workspace") == "/home/openclaw/.openclaw/workspace-7"
    assert (tmp_path / "out/west/openclaw.json").exists()


@pytest.mark.parametrize(
    ("text", "host", "words"),
    [
        (f'{{\n token: "{SECRET}" x}}', "east", "line 2"),
        ("{}", "../east", "host's name"),
        ("{}", "", "import_host=NAME"),
    ],
)
def test_a_failure_writes_nothing(tmp_path: Path, text: str, host: str, words: str) -> None:
    (tmp_path / "old.json").write_text(text)
    assert words in run_import(tmp_path, host, status=2)
    assert not (tmp_path / "fleet").exists()


def test_a_damaged_lock_in_the_folder_is_named(tmp_path: Path) -> None:
    (tmp_path / "old.json").write_text("{meta: {lastTouchedVersion: '2026.11.3'}}")
    (lock := tmp_path / "fleet/locks/2026.11.3.cfg").mkdir(parents=True)
    (lock / "release.json").write_text("<<<<<<<")
    output = run_import(tmp_path, "east", status=2)
    assert "release.json is damaged" in output
    assert "Nothing was written" in output


def test_a_missing_parser_is_named(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(importlib.util, "find_spec", lambda _name: None)
    with pytest.raises(AnsibleActionFail, match="pip install json5 python-dotenv"):
        require_libraries("An import", "json5", "dotenv")
