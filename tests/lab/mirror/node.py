"""/node: conda-forge's Node.js with its shared libraries, packed like an official release."""

import hashlib
import platform
import tarfile

from lab import conda
from lab.cache import once
from lab.settings import CACHE, MIRROR
from lab.util import write

VERSION = "24.16.0"
CPU = {"x86_64": "x64", "aarch64": "arm64"}[platform.machine()]
PREFIX = CACHE / "node"
_FOLDER = f"node-v{VERSION}-linux-{CPU}"
_ARCHIVE = MIRROR / f"node/v{VERSION}/{_FOLDER}.tar.gz"
_SUMS = _ARCHIVE.with_name("SHASUMS256.txt")


def fill() -> None:
    once("node", _pack, _FOLDER)


def sha256() -> str:
    return _SUMS.read_text().split()[0]


def _pack() -> None:
    conda.install(f"nodejs =={VERSION}", PREFIX)
    _ARCHIVE.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(_ARCHIVE, "w:gz", compresslevel=1) as archive:
        for directory in ("", "bin", "lib"):
            archive.add(PREFIX / directory, f"{_FOLDER}/{directory}", recursive=False)
        for pattern in ("bin/node", "bin/np[mx]", "lib/*.so*", "lib/node_modules"):
            for path in sorted(PREFIX.glob(pattern)):
                archive.add(path, f"{_FOLDER}/{path.relative_to(PREFIX)}")
    write(_SUMS, f"{hashlib.sha256(_ARCHIVE.read_bytes()).hexdigest()}  {_ARCHIVE.name}\n")
