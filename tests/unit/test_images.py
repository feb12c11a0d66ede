"""What goes into a Dockerfile, and what is read off a container."""

from __future__ import annotations

import json
import subprocess
import tarfile
from pathlib import Path

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.errors import HostError
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.installed import APT_MARKS, MOST_EACH, installed
from ansible_collections.clawfleet.sandbox.plugins.module_utils._sandbox import image_builder
from ansible_collections.clawfleet.sandbox.plugins.module_utils._sandbox.dockerfile import write
from ansible_collections.clawfleet.sandbox.plugins.module_utils._sandbox.image_recipe import Recipe
from hypothesis import given
from hypothesis import strategies as st

PYTHON, NODE = "/usr/local/lib/python3.13/dist-packages", "/usr/local/lib/node_modules"
TEXT = "a\nFROM b \\\n'\"$HOME %s <<EOF \u2028é"


@given(st.text(st.characters(min_codepoint=1, codec="utf-8")) | st.just(TEXT))
def test_a_step_is_one_instruction_that_holds_its_text(step: str) -> None:
    [added] = set(Recipe(steps=(step,)).dockerfile().splitlines()) - set(Recipe().dockerfile().splitlines())
    assert json.loads(added.removeprefix("RUN ")) == ["/bin/sh", "-ec", step]


def test_a_file_is_written_as_it_is(tmp_path: Path) -> None:
    subprocess.run(json.loads(write(f"{tmp_path}/new/file", TEXT).removeprefix("RUN ")), check=True)
    assert (tmp_path / "new/file").read_text() == TEXT


@pytest.mark.parametrize("text", ["-x", "a b", "a;b", "a\nb", "$(a)", "a'", "https://a.example/b"])
@pytest.mark.parametrize("kind", ["pip", "npm"])
def test_a_package_is_a_name(kind: str, text: str) -> None:
    with pytest.raises(HostError, match=f"Each of {kind}"):
        Recipe(**{kind: (text,)})  # type: ignore[arg-type]


def test_a_version_is_no_redirection() -> None:
    assert "pip install 'a[b]>=1,<2'\n" in Recipe(pip=("a[b]>=1,<2",)).dockerfile()


def test_the_users_own_image_needs_no_apt() -> None:
    text = Recipe(image="a/b", bootstrap=True, apt_mirror="http://a.example", refresh="1", pip=("a",)).dockerfile()
    assert (text.startswith("FROM a/b\n"), "apt" in text) == (True, False)


def built_from(recipe):
    with tarfile.open(fileobj=image_builder._context(recipe)) as archive:
        return {entry.name: archive.extractfile(entry).read().decode() for entry in archive}


def test_an_https_mirror_is_trusted_before_its_first_use_and_the_tag_stays(tmp_path, monkeypatch):
    monkeypatch.setattr(image_builder, "AUTHORITIES", str(tmp_path / "bundle"))
    recipe = Recipe(apt_mirror="https://a.example:8443/debian")
    assert recipe.tag == "clawfleet-sandbox:ce3b05a5451b48f4"
    assert built_from(recipe) == {"Dockerfile": recipe.dockerfile()}
    (tmp_path / "bundle").write_text("the host's\n")
    files = built_from(recipe)
    assert files["mirror-authorities.crt"] == "the host's\n"
    assert files["Dockerfile"].index("https::a.example::CaInfo") < files["Dockerfile"].index("apt-get")
    for other in (Recipe(apt_mirror="http://a.example"), Recipe(apt_mirror="https://a.example", image="own")):
        assert built_from(other) == {"Dockerfile": other.dockerfile()}


def test_a_failed_build_is_seen_without_the_deprecated_field():
    with pytest.raises(HostError, match=r"^It failed.\nStep 1\nexit 100$"):
        image_builder._follow([{"stream": "Step 1\n"}, {"errorDetail": {"message": "exit 100"}}], "It failed.")


def test_what_was_asked_for_is_listed_and_nothing_else() -> None:
    asked = [f"{APT_MARKS}/g++", f"{PYTHON}/yt_dlp-2.0.dist-info/REQUESTED", f"{NODE}/@a/b/package.json"]
    came_along = [f"{PYTHON}/idna-3.dist-info/METADATA", f"{NODE}/@a/b/node_modules/c/package.json"]
    planted = [f"{APT_MARKS}/{name}" for name in ("{{ x }}", "--force", "a\x1b[2J", 'a"]', "аbc")]  # noqa: RUF001
    assert installed(asked + came_along + planted) == {"apt": ["g++"], "pip": ["yt_dlp"], "npm": ["@a/b"]}
    assert len(installed(f"{APT_MARKS}/a{number}" for number in range(5000))["apt"]) == MOST_EACH
