"""lock.yml with the real npm, against a registry on loopback. The locks scenario covers releases, which it must run."""

from __future__ import annotations

import base64
import hashlib
import json
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.errors import HostError
from ansible_collections.clawfleet.sandbox.plugins.module_utils._lock.registry import Listing
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Host
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.lock_store import save_locks
from lab.mirror import made_up

from .support import ansible, snapshot

needs_npm = pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
NOTES = made_up.OWN_PLUGIN


@pytest.fixture
def registry(tmp_path):
    (root := tmp_path / "registry").mkdir()
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=root))
    url = f"http://127.0.0.1:{server.server_port}"
    for package in (made_up.own_plugin("1.0.0"), made_up.dependency("1.0.0")):
        name, digest = package.manifest["name"], base64.b64encode(hashlib.sha512(package.tarball).digest()).decode()
        tarball = f"files/{name}/-/{name}-1.0.0.tgz"
        (root / tarball).parent.mkdir(parents=True)
        (root / tarball).write_bytes(package.tarball)
        versions = {
            "1.0.0": {**package.manifest, "dist": {"tarball": f"{url}/{tarball}", "integrity": f"sha512-{digest}"}}
        }
        (root / name).write_text(json.dumps({"name": name, "dist-tags": {"latest": "1.0.0"}, "versions": versions}))
    tags = {"latest": "2026.9.6", "old": "2026.7.1"}
    (root / "openclaw").write_text(json.dumps({"dist-tags": tags, "versions": {one: {} for one in tags.values()}}))
    threading.Thread(target=server.serve_forever).start()
    yield url
    server.shutdown()
    server.server_close()


@pytest.fixture
def run(tmp_path, registry):
    def run(*words, playbook="lock", **variables):
        given = {"openclaw_npm_registry": registry, "openclaw_agents": {}, "openclaw_plugins": [NOTES], **variables}
        (tmp_path / "fleet").mkdir(exist_ok=True)
        (tmp_path / "fleet/hosts.yml").write_text(
            json.dumps({"openclaw_gateways": {"hosts": {"a": given, "b": given}}})
        )
        words = ("-i", "fleet", f"clawfleet.sandbox.{playbook}", "-e", "lock_on=controller", *words)
        done = ansible("playbook", *words, home=tmp_path)
        return done.returncode, " ".join((done.stdout + done.stderr).split())

    return run


@needs_npm
def test_a_plugin_is_locked_once_with_its_dependencies_and_the_inventory_still_reads(run, tmp_path, registry):
    locks = tmp_path / "fleet/locks"
    assert (run("--check")[0], locks.exists()) == (0, False)
    status, said = run("-e", "version=latest", openclaw_version="latest")
    assert (status, said.count("Commit the new locks")) == (0, 1), said
    assert "latest is OpenClaw 2026.9.6" in said
    text = (locks / f"2026.9.6.cfg/plugins/{NOTES}.json").read_text()
    assert (json.loads(text)["tools"], registry in text) == (["take_note"], False)
    assert json.loads(text)["packages"]["node_modules/lab-words"]["integrity"].startswith("sha512-")
    before = snapshot(locks)
    shutil.rmtree(tmp_path / "registry")
    assert (run()[0], snapshot(locks)) == (0, before)
    status, said = run(playbook="plan")
    assert (status, "parse" in said) == (0, False), said


@needs_npm
@pytest.mark.parametrize(
    ("words", "plugins", "said"),
    [
        ((), [f"{NOTES}@3.0.0"], f"The registry has no {NOTES}@3.0.0. Its tags for that package: latest (1.0.0)."),
        ((), ["lab-words"], "so it is no plugin for OpenClaw"),
        (("-e", "version=old"), [], "the oldest that can be used is 2026.9.5"),
        (("-e", "version=../x"), [], "version must be a release of OpenClaw"),
    ],
)
def test_what_cannot_be_locked_is_named_and_nothing_is_written(run, tmp_path, words, plugins, said):
    status, output = run(*words, openclaw_plugins=plugins)
    assert (status, said in output, (tmp_path / "fleet/locks").exists()) == (2, True, False), output


def test_a_gateways_answer_cannot_choose_a_file(tmp_path):
    with pytest.raises(HostError, match="no lock has"):
        save_locks(Host(), tmp_path, "2026.9.7", {"package.json": "", "../../group_vars/all.yml": ""}, [])
    assert snapshot(tmp_path) == {}


@pytest.mark.parametrize(
    ("release", "chosen"),
    [
        ("2026.9.6", "2026.9.6"),
        ("2026.9.6-2", "2026.9.6"),
        ("2026.10.2", "2026.9.6"),
        ("2026.10.1-beta.1", "2026.10.1-beta.1"),
    ],
)
def test_openclaws_own_plugin_follows_the_release(release, chosen):
    versions = {one: {} for one in ("2026.9.5", "2026.9.6", "2026.10.1-beta.1", "2026.11.1")}
    assert Listing("@openclaw/slack", {"latest": "2026.11.1"}, versions).for_release(release) == chosen


def test_a_newer_release_is_looked_for_on_the_gateways_own_line():
    listing = Listing("openclaw", {"latest": "2026.11.1", "extended-stable": "2026.9.35"}, {})
    found = [listing.newer_than(one) for one in ("2026.9.6", "2026.9.33", "2026.9.35", "2026.11.1-1")]
    assert found == ["2026.11.1", "2026.9.35", None, None]
