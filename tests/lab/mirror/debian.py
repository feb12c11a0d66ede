"""/debian: Debian's own signed indexes, and the pool files that debian-packages.txt needs."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

from lab.cache import once, scratch
from lab.settings import MIRROR, SOURCE
from lab.util import LabError, call, in_parallel, write

ROOT = MIRROR / "debian"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
_MINBASE = ("?essential", "?priority(required)", "apt")


def architecture() -> str:
    return call("dpkg", "--print-architecture").strip()


def fill(suite: str, extra: Sequence[str]) -> None:
    lines = (line.partition("#")[0].split() for line in (SOURCE / "debian-packages.txt").read_text().splitlines())
    names = sorted({*extra, *(words[0] for words in lines if words and suite in (words[1:] or [suite]))})
    once(f"debian-{suite}", lambda: _fetch(suite, names), *names)


def _fetch(suite: str, names: Sequence[str]) -> None:
    upstream = _upstream()
    # Always with fresh indexes: Debian drops the pool files that an old one names.
    for index in ("InRelease", f"main/binary-{architecture()}/Packages.xz", "main/i18n/Translation-en.xz"):
        _download(upstream, f"dists/{suite}/{index}")
    missing = [(path, digest) for path, digest in _closure(suite, names) if not (ROOT / path).exists()]
    in_parallel(lambda file: _download(upstream, *file), missing)


def _upstream() -> str:
    """The Debian archive that this machine's apt uses."""
    query = ("apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian")
    if not call(*query):
        call("apt-get", "update")
    if not (found := call(*query).split()):
        raise LabError("this machine's apt sources name no Debian archive")
    return found[0]


def _download(upstream: str, path: str, *digest: str) -> None:
    """Fetch through apt, which knows this machine's proxy and checks the digest."""
    with scratch() as work:
        options = ("-o", "APT::Sandbox::User=root", "-o", "Acquire::Retries=3")
        call("/usr/lib/apt/apt-helper", *options, "download-file", upstream + path, work / "file", *digest)
        (ROOT / path).parent.mkdir(parents=True, exist_ok=True)
        (work / "file").replace(ROOT / path)


def _closure(suite: str, names: Sequence[str]) -> list[tuple[str, str]]:
    """The path and digest of every pool file needed to install any subset of `names`."""
    with scratch() as work:
        env = _private_apt(work, suite)
        call("apt-get", "update", "--error-on=any", env=env)
        call("apt-get", "install", "--simulate", *names, env=env)  # names a misspelt package; apt-cache skips it
        tree = call("apt-cache", "depends", "--recurse", "--important", *_MINBASE, *names, env=env)
        packages = {line for line in tree.splitlines() if line[0].isalnum()}
        files = map(shlex.split, call("apt-get", "download", "--print-uris", *packages, cwd=work, env=env).splitlines())
        return [(unquote(uri).removeprefix(f"copy:{ROOT}/"), digest) for uri, _, _, digest in files]


def _private_apt(root: Path, suite: str) -> dict[str, str]:
    """The environment for an apt that has nothing installed and sees only our copy of the indexes."""
    for directory in ("var/lib/apt/lists/partial", "var/cache/apt/archives/partial"):
        (root / directory).mkdir(parents=True)
    write(root / "var/lib/dpkg/status", "")
    write(root / "etc/apt/sources.list", f"deb [signed-by={KEYRING}] copy:{ROOT} {suite} main\n")
    options = {
        "Dir": root,
        "Dir::State::status": root / "var/lib/dpkg/status",
        "Acquire::Languages": "none",
        "APT::Architectures": architecture(),
        "APT::Cache::ShowOnlyFirstOr": "true",
        "APT::Install-Recommends": "false",
        "APT::Sandbox::User": "root",
    }
    write(root / "apt.conf", "".join(f'{key} "{value}";\n' for key, value in options.items()))
    return {"APT_CONFIG": str(root / "apt.conf")}
