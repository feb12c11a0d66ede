"""Archives' names, which say whose each is and when it was made, and a folder of them."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .._core.names import ascii_name

PLAIN, ENCRYPTED = ".tar.gz", ".tar.gz.age"
SIGNATURE = ".sig"


@dataclass(frozen=True)
class Series:
    """One host's archives."""

    fleet: str
    host: str

    @property
    def owner(self) -> str:
        return f"{self.fleet}.{ascii_name(self.host, 64)}"

    def new_name(self, ending: str) -> str:
        return f"{self.owner}.{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}{ending}"

    def among(self, names: Iterable[str]) -> list[str]:
        """Oldest first."""
        pattern = re.compile(rf"{re.escape(self.owner)}\.[0-9]{{8}}T[0-9]{{6}}Z\.tar\.gz(\.age)?")
        return sorted(filter(pattern.fullmatch, names))

    def within(self, folder: Path) -> list[Path]:
        return [folder / name for name in self.among(os.listdir(folder) if folder.is_dir() else [])]

    def prune(self, folder: Path, keep: int, *, spare: str = "") -> list[str]:
        """`spare` is the one just made, which a clock that was once ahead must not cost us. 0 keeps all."""
        found = sorted(self.within(folder), key=lambda path: path.name == spare)
        old = found[:-keep] if keep else []
        for path in old:
            path.unlink()
            Path(f"{path}{SIGNATURE}").unlink(missing_ok=True)
        return [str(path) for path in old]
