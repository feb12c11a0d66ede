"""/npm: the packuments and tarballs that npm asks for, given the openclaw role's locks, and the made-up packages.

/npm-later is that registry on a later day, with a newer release, a newer dependency and one release republished.
"""

import base64
import hashlib
import json
import os
import time
import urllib.request
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, starmap
from pathlib import Path
from typing import Any, NamedTuple

from lab.cache import once
from lab.mirror import made_up, node
from lab.settings import CACHE, MIRROR, MIRROR_URL, PROJECT
from lab.util import LabError, call, in_parallel, write

_ROOT, _LATER = MIRROR / "npm", MIRROR / "npm-later"
_SHIPPED = PROJECT / "roles/openclaw/files"
_PLUGINS = ("discord", "slack", "whatsapp", "brave-plugin", "deepseek-provider")
_LATEST = {"openclaw": made_up.REAL, made_up.OWN_PLUGIN: made_up.SECOND}
_LATEST_BY_TREE = {_ROOT: _LATEST, _LATER: _LATEST | {"openclaw": made_up.ADDS_A_TOOL}}
# By name and version, each manifest.
_Listed = dict[str, dict[str, object]]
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
    locks = sorted(_SHIPPED.glob("*/package-lock.json"))
    pins = sorted(path for name in _PLUGINS for path in _SHIPPED.glob(f"*/plugins/@openclaw+{name}.json"))
    recipes = [Path(__file__), Path(made_up.__file__), *sorted(made_up.FILES.iterdir())]
    once("npm", lambda: _fetch(locks, pins), MIRROR_URL, *locks, *pins, *recipes)


def _fetch(locks: Sequence[Path], pins: Sequence[Path]) -> None:
    pinned = (json.loads(path.read_text()) for path in pins)
    plugins = {_Release(pin["name"], pin["version"], pin["integrity"]) for pin in pinned}
    locked = {release: entry for lock in locks for release, entry in _releases(lock)}
    here = {release for release, entry in locked.items() if _runs_here(entry)} | plugins
    path = f"{os.environ['PATH']}:{node.PREFIX / 'bin'}"  # for a machine with no npm of its own
    registry = call("npm", "config", "get", "registry", cwd=CACHE, env={"PATH": path}).strip().rstrip("/")
    in_parallel(lambda release: _download(registry, release), here)

    listed: _Listed = defaultdict(dict)
    for release, manifest in {**locked, **{plugin: _manifest(plugin) for plugin in plugins}}.items():
        _list(listed, _ROOT, release, manifest)
    real = made_up.Repacker(_ROOT / _Release("openclaw", made_up.REAL, "").tarball)
    small = [*map(made_up.own_plugin, made_up.OWN_VERSIONS)]
    for name, (built_from, version) in made_up.PLUGINS.items():
        small.append(made_up.Repacker(_ROOT / _Release(name, built_from, "").tarball).package(version))
    _publish(
        listed, _ROOT, chain(starmap(real.package, made_up.RELEASES.items()), small, [made_up.dependency("1.0.0")])
    )
    _publish(listed, _LATER, [real.package(made_up.REPUBLISHED, made_up.REPUBLISHED_AS), made_up.dependency("1.1.0")])


def _list(listed: _Listed, root: Path, release: _Release, manifest: dict[str, Any]) -> None:
    dist = {"tarball": f"{MIRROR_URL}/{root.name}/{release.tarball}", "integrity": release.integrity}
    listed[release.name][release.version] = {**manifest, "name": release.name, "dist": dist}


def _publish(listed: _Listed, root: Path, packages: Iterable[made_up.Package]) -> None:
    """Adds the packages, and writes the packument of all that is listed."""
    for package in packages:
        digest = base64.b64encode(hashlib.sha512(package.tarball).digest()).decode()
        release = _Release(package.manifest["name"], package.manifest["version"], f"sha512-{digest}")
        (root / release.tarball).parent.mkdir(parents=True, exist_ok=True)
        (root / release.tarball).write_bytes(package.tarball)
        _list(listed, root, release, package.manifest)
    for name, versions in listed.items():
        tags = {"latest": latest} if (latest := _LATEST_BY_TREE[root].get(name)) else {}
        write(root / name / "index.json", json.dumps({"name": name, "dist-tags": tags, "versions": versions}))


def _manifest(release: _Release) -> dict[str, object]:
    """With no lock file to go by, npm needs what a real registry copies from package.json."""
    return dict(
        json.loads(call("tar", "--extract", "--to-stdout", "--file", _ROOT / release.tarball, "package/package.json"))
    )


def _releases(lock: Path) -> Iterator[tuple[_Release, dict[str, Any]]]:
    """A lock file's entry has all that npm needs of a manifest."""
    for location, entry in json.loads(lock.read_text())["packages"].items():
        if location and not entry.get("inBundle"):
            name = entry.get("name", location.rpartition("node_modules/")[2])
            yield _Release(name, entry["version"], entry["integrity"]), entry


def _runs_here(entry: dict[str, Any]) -> bool:
    return all(_allows(entry.get(field, []), value) for field, value in _PLATFORM.items())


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
