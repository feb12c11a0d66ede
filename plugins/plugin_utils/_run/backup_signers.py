"""The public keys with which hosts sign their backups, as the controller keeps them beside the inventory."""

from __future__ import annotations

import fcntl
import os
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from ansible.utils.display import Display

from ...module_utils._archive import signature
from ...module_utils._archive.naming import SIGNATURE, Series
from ...module_utils._core.errors import HostError
from ...module_utils._core.names import PUBLIC_KEY, bare_public_key
from .._plan.types import HostPlan

_HEADING = """\
# The keys that sign this fleet's backups. Keep this file with the inventory: restore.yml trusts no others.
# A replaced host's old key stays, for the archives that it made. Delete its line to refuse those.
"""


@dataclass(frozen=True)
class Signers:
    """One host's lines, in ssh-keygen's format for allowed signers."""

    path: Path
    owner: str

    @classmethod
    def of(cls, host: str, plan: HostPlan) -> Signers:
        return cls(Path(plan["signers"]), Series(plan["settings"]["fleet_name"], host).owner)

    def _among(self, content: bytes) -> list[str]:
        lines = (line.split() for line in content.decode("utf-8-sig", "replace").splitlines())
        return list(filter(PUBLIC_KEY.matches, (" ".join(words[1:3]) for words in lines if words[:1] == [self.owner])))

    def keys(self) -> list[str]:
        return self._among(self.path.read_bytes()) if self.path.is_file() else []

    def verify(self, archive: Path) -> None:
        if not (keys := self.keys()):
            raise HostError(
                f"{self.path} has no key of {self.owner}, so nothing shows who made {archive.name}. "
                "Bring that file back from your inventory's history, or set fleet_backups.signers to where it is."
            )
        if not archive.with_name(archive.name + SIGNATURE).is_file():
            raise HostError(f"{archive.name} is not signed: there is no {archive.name}{SIGNATURE} beside it.")
        # Only the lines that we understood, in whatever way an editor has saved them.
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as allowed:
            print(*(f"{self.owner} {key}" for key in keys), sep="\n", file=allowed, flush=True)
            if not signature.is_signed_by(str(archive), self.owner, allowed.name):
                raise HostError(
                    f"{archive.name} is not what {self.owner} signed under that name with a key in {self.path}. "
                    "It was cut, changed or renamed, or someone else made it. Name another with restore_file."
                )

    def keep(self, reported: str) -> None:
        """A key is as trustworthy as the SSH connection that it came over."""
        if (key := bare_public_key(reported, "The host's signing key")) in self.keys():
            return
        try:
            # Hosts report at the same time.
            with self.path.open("ab+") as file:
                fcntl.flock(file, fcntl.LOCK_EX)
                file.seek(0)
                start = ("" if old.endswith(b"\n") else "\n") if (old := file.read()) else _HEADING
                file.write(f"{start}{self.owner} {key} added {time.strftime('%Y-%m-%d')}\n".encode())
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise HostError(
                f"The key that signs this host's backups could not be kept in {self.path}: {error.strerror}. "
                "No backup can be restored without it. Set fleet_backups.signers to a file that can be written."
            ) from error
        if self._among(old):
            Display().warning(
                f"{self.owner} signs its backups with a new key, as a replaced host does. {self.path} now has that "
                "one too, so save the file with your inventory. If you replaced nothing, find out why."
            )
        else:
            Display().warning(
                f"The key that signs the backups of {self.owner} is now in {self.path}. "
                "Save that file with your inventory, because a restore needs it."
            )
