"""/npm: the packuments and tarballs that npm asks for, given the openclaw role's lock files and pins."""

import base64
import hashlib
import json
import os
import time
import urllib.request
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from lab.cache import once
from lab.mirror import node
from lab.settings import CACHE, MIRROR, MIRROR_URL, PROJECT
from lab.util import LabError, call, in_parallel, write

_ROOT = MIRROR / "npm"
_PLATFORM = {"os": "linux", "cpu": node.CPU, "libc": "glibc"}


class _Release(NamedTuple):
    name: str
    version: str
    integrity: str

    @property
    def tarball(self) -> str:
        return f"{self.name}/-/{self.name.rpartition('/')[2]}-{self.version}.tgz"

    def matches(self, data: bytes) -> bool:
        algorithm, _, digest = self.integrity.partition("-")
        return hashlib.new(algorithm, data).digest() == base64.b64decode(digest)


def fill() -> None:
    locks = sorted(PROJECT.glob("roles/openclaw/files/*/package-lock.json"))
    pins = sorted(PROJECT.glob("roles/openclaw/files/*/plugins.json"))
    once("npm", lambda: _fetch(locks, pins), MIRROR_URL, *locks, *pins)


def _fetch(locks: Sequence[Path], pins: Sequence[Path]) -> None:
    plugins = {_Release(**plugin) for path in pins for plugin in json.loads(path.read_text()).values()}
    releases = {release for lock in locks for release in _releases(lock)} | plugins
    path = f"{os.environ['PATH']}:{node.PREFIX / 'bin'}"  # for a machine with no npm of its own
    registry = call("npm", "config", "get", "registry", cwd=CACHE, env={"PATH": path}).strip().rstrip("/")
    in_parallel(lambda release: _download(registry, release), releases)

    versions: dict[str, dict[str, object]] = defaultdict(dict)
    for release in sorted(releases):
        dist = {"tarball": f"{MIRROR_URL}/npm/{release.tarball}", "integrity": release.integrity}
        manifest = _manifest(release) if release in plugins else {"name": release.name, "version": release.version}
        versions[release.name][release.version] = {**manifest, "dist": dist}
    for name, known in versions.items():
        write(_ROOT / name / "index.json", json.dumps({"name": name, "dist-tags": {}, "versions": known}))


def _manifest(release: _Release) -> dict[str, object]:
    """With no lock file to go by, npm needs what a real registry copies from package.json."""
    return dict(
        json.loads(call("tar", "--extract", "--to-stdout", "--file", _ROOT / release.tarball, "package/package.json"))
    )


def _releases(lock: Path) -> Iterator[_Release]:
    for location, entry in json.loads(lock.read_text())["packages"].items():
        runs_here = all(_allows(entry.get(field, []), value) for field, value in _PLATFORM.items())
        if location and runs_here and not entry.get("inBundle"):
            name = entry.get("name", location.rpartition("node_modules/")[2])
            yield _Release(name, entry["version"], entry["integrity"])


def _allows(rules: Sequence[str], value: str) -> bool:
    return f"!{value}" not in rules and (value in rules or all(rule.startswith("!") for rule in rules))


def _get(url: str, tries: int = 4) -> bytes:
    """Among hundreds of downloads on a busy machine, one look-up or connection often fails."""
    try:
        with urllib.request.urlopen(url, timeout=180) as response:
            return bytes(response.read())
    except OSError as error:
        if tries == 1:
            raise LabError(f"cannot fetch {url}: {error}") from error
    time.sleep(3)
    return _get(url, tries - 1)


def _download(registry: str, release: _Release) -> None:
    target = _ROOT / release.tarball
    if target.exists() and release.matches(target.read_bytes()):
        return
    data = _get(f"{registry}/{release.tarball}")
    if not release.matches(data):
        raise LabError(f"{release.tarball} does not match its lock file")
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(data)
