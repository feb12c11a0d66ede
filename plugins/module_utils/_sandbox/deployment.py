"""Keeps the inventory's files in a workspace. What the agent wrote at their names is moved aside, and never deleted."""

from __future__ import annotations

import errno
import secrets
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from .._core.workspace_files import MAX_FILE_BYTES, MAX_FILES, SKILL_FOLDERS, digest_of, may_be_deployed, source_of
from .._system.files import RECORD_FORMAT, json_object, json_text
from .._system.hostile import File, Tree, UnusableFileError

# The list lies in the workspace, so it follows a rename and a restore. An agent that forges it can make us remove
# files of that workspace, though not its memory, and nothing elsewhere.
LIST, KEPT = ".clawfleet/files.json", ".clawfleet/kept"
# An agent can bring these about at will, and must not fail the run for the others.
_RACES = (
    errno.ENOENT,
    errno.ENOTDIR,
    errno.EISDIR,
    errno.EEXIST,
    errno.ENOTEMPTY,
    errno.ELOOP,
    errno.EINVAL,
    errno.EPERM,
)
_UNUSABLE = "no plain file"


class Wanted(NamedTuple):
    digest: str
    executable: bool


def _listed(tree: Tree) -> dict[str, str]:
    try:
        found = tree.read(LIST, MAX_FILE_BYTES)
    except UnusableFileError:
        return {}
    record = json_object(found.content.decode("utf-8", "replace") if found else None)
    files = record.get("files") if record.get("format") == RECORD_FORMAT else None
    if not isinstance(files, dict) or len(files) > 2 * MAX_FILES:
        return {}
    return {name: digest for name, digest in files.items() if isinstance(digest, str) and may_be_deployed(name)}


@dataclass
class Deployment:
    tree: Tree
    # By digest. Those that are asked for and lacking end up in `needed`.
    contents: Mapping[str, bytes]
    # Given a file's name, its source and what is there now if that has the same source, the bytes to write.
    dressed: Callable[[str, bytes, bytes | None], bytes]
    # By name, the digest of what we write there when the inventory has no such file.
    seeds: Mapping[str, str]
    needed: set[str] = field(default_factory=set)
    kept: str = field(default_factory=lambda: f"{KEPT}/{time.strftime('%Y%m%dT%H%M%S')}-{secrets.token_hex(3)}")

    def __post_init__(self) -> None:
        self.host, self.listed = self.tree.host, _listed(self.tree)

    def _look(self, name: str, at: str | None = None) -> tuple[File | None, str | None]:
        """The file, and its digest, which is None if nothing is there."""
        try:
            found = self.tree.read(at or name, MAX_FILE_BYTES)
        except UnusableFileError:
            return None, _UNUSABLE
        return found, digest_of(name, found.content) if found else None

    def _is_ours(self, name: str, digest: str | None, wanted: str | None) -> bool:
        return digest != _UNUSABLE and (name == LIST or digest in (wanted, self.listed.get(name), self.seeds.get(name)))

    def _tell(self, name: str, where: str) -> None:
        what = "was changed on the gateway" if name in self.listed else "was there already, and is not the inventory's"
        self.host.warnings.append(f"{self.tree.top}/{name} {what}. That version {where}.")

    def _take_away(self, name: str, wanted: str | None) -> None:
        """It is judged only after the move, since the agent may have written it since we looked."""
        aside = f"{self.kept}/{name}"
        self.tree.move(name, aside)
        if self._is_ours(name, self._look(name, aside)[1], wanted):
            self.tree.delete(aside)
            self.tree.prune(aside)
        else:
            self._tell(name, f"is now {self.tree.top}/{aside}")

    def _change(self, name: str, found: str | None, wanted: str | None, after: str) -> bool:
        """No diff shows a text: the agent's may be private, and the inventory's may be vaulted."""
        is_ours = not found or self._is_ours(name, found, wanted)
        if self.host.check_mode and not is_ours:
            self._tell(name, f"is to be kept in {KEPT}")
        before = "absent" if not found else "as it was deployed" if is_ours else "the agent's"
        return self.host.change(f"{self.tree.top}/{name}", before, after)

    def _write(self, name: str, file: File, found: str | None, wanted: str | None) -> None:
        with self.tree.creating(name, file):
            if found:
                self._take_away(name, wanted)

    def _remove(self, name: str) -> None:
        file, found = self._look(name)
        if file and self._change(name, found, None, "absent"):
            self._take_away(name, None)
            self.tree.prune(name, SKILL_FOLDERS)

    def _place(self, name: str, wanted: Wanted) -> bool:
        """False if it has to wait for its content."""
        file, found = self._look(name)
        if file and found == wanted.digest:
            content = self.dressed(name, source_of(name, file.content), file.content)
        elif wanted.digest in self.contents:
            content = self.dressed(name, source_of(name, self.contents[wanted.digest]), None)
        elif self.host.check_mode:
            self.needed.add(wanted.digest)
            self._change(name, found, wanted.digest, "the inventory's")
            return True
        else:
            self.host.warnings.append(f"{self.tree.top}/{name} changed during the run, or its source did. Run again.")
            return False
        new = File(content, wanted.executable)
        if new != file and self._change(name, found, wanted.digest, "the inventory's"):
            self._write(name, new, found, wanted.digest)
        return True

    @contextmanager
    def despite_races(self, name: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno not in _RACES:
                raise OSError(error.errno, error.strerror, f"{self.tree.top}/{name}") from error
            self.host.warnings.append(f"{self.tree.top}/{name} changed during the run ({error.strerror}). Run again.")

    def converge(self, wanted: Mapping[str, Wanted], spared: Callable[[str], bool]) -> None:
        """`spared` tells which listed files stay although they are not wanted."""
        files = dict(self.listed)
        for name in sorted(name for name in self.listed.keys() - wanted.keys() if not spared(name)):
            with self.despite_races(name):
                self._remove(name)
                del files[name]
        # OpenClaw offers a skill as soon as it sees the SKILL.md, so the rest of it goes first.
        for name in sorted(wanted, key=lambda name: (name.endswith("/SKILL.md"), name)):
            with self.despite_races(name):
                if self._place(name, wanted[name]):
                    files[name] = wanted[name].digest
        if files != self.listed:
            with self.despite_races(LIST):
                self._list(files)

    def _list(self, files: dict[str, str]) -> None:
        before, after = ("\n".join(sorted(names)) or "none" for names in (self.listed, files))
        if not self.host.change(f"list of the files in {self.tree.top}", before, after):
            return
        if files:
            text = json_text({"format": RECORD_FORMAT, "files": files})
            self._write(LIST, File(text.encode()), self._look(LIST)[1], None)
        else:
            self._take_away(LIST, None)
            self.tree.prune(LIST)
