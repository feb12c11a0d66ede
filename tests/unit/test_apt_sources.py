"""Our apt source has the name that Tailscale updates from, and someone else's under that name is left alone."""

from pathlib import Path

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system import apt
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Host

from .support import needs_root

pytestmark = needs_root
HEADER = "# Managed by clawfleet.sandbox. Edits are overwritten.\n"
URL, FINGERPRINT = "https://packages.example/debian", "A" * 40
RELEASED = f"{HEADER}Types: deb\nURIs: {URL}\nSuites: trixie\nComponents: main\nSigned-By: /key.gpg {FINGERPRINT}\n"
THEIRS = {"tailscale.list": "deb https://theirs.example trixie main\n"}


@pytest.fixture
def sources(tmp_path, monkeypatch):
    monkeypatch.setattr(apt, "APT_DIR", str(tmp_path))
    monkeypatch.setattr(apt, "download", lambda _url, path, _variable: Path(path).touch())
    (folder := tmp_path / "sources.list.d").mkdir()

    def listing(written=None):
        for name, text in (written or {}).items():
            (folder / name).write_text(text)
        return {path.name: path.read_text() for path in folder.iterdir()}

    return listing


def add(host):
    apt.add_source(host, "tailscale", URL, "trixie", f"{URL}/key.gpg", FINGERPRINT)


def test_a_released_source_is_renamed_with_its_key(sources):
    before = sources({"clawfleet-tailscale.sources": RELEASED})
    apt.rename_earlier_source(rehearsal := Host(check_mode=True), "tailscale")
    assert (sources(), len(rehearsal.changes)) == (before, 2)
    apt.rename_earlier_source(Host(), "tailscale")
    assert sources() == {"tailscale.list": f"{HEADER}deb [signed-by=/key.gpg,{FINGERPRINT}] {URL} trixie main\n"}


@pytest.mark.parametrize(("text", "more"), [(f"{RELEASED}Enabled: no\n", {}), (RELEASED, THEIRS)])
def test_what_its_owner_has_arranged_stays(sources, text, more):
    before = sources({"clawfleet-tailscale.sources": text, **more})
    apt.rename_earlier_source(Host(), "tailscale")
    assert sources() == before


def test_ours_takes_the_place_of_a_released_one_and_goes_whole(sources, tmp_path):
    sources({"clawfleet-tailscale.sources": RELEASED})
    add(Host())
    assert list(sources()) == ["tailscale.list"]
    apt.remove_source(Host(), "tailscale")
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_someone_elses_is_neither_replaced_nor_removed(sources):
    sources(THEIRS)
    add(host := Host())
    apt.remove_source(host, "tailscale")
    assert sources() == THEIRS
    assert "is not ours" in host.warnings[0]
