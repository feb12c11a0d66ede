"""Finding the archive to restore, on the controller or on a remote, and deciding whether to trust it."""

from __future__ import annotations

import json
import os
import shutil
from pathlib import Path

from ansible import constants

from ...module_utils._archive import age, reader
from ...module_utils._archive.naming import ENCRYPTED, SIGNATURE, Series
from ...module_utils._archive.rclone import Remote
from ...module_utils._core.errors import HostError
from ...module_utils._core.names import digest
from ...module_utils._system.files import read_text, write_file
from ...module_utils._system.host import own_account
from .._inventory.model import Data
from .backup_signers import Signers

_MAX_IDENTITY_BYTES = 2**15


def scratch(kind: str, key: object) -> Path:
    """A name in this run's private folder, which Ansible removes at the end."""
    return Path(constants.DEFAULT_LOCAL_TMP, f"clawfleet-{kind}-{digest(repr(key), 32)}")


def is_encrypted(archive: Path) -> bool:
    """By its name too, or a plain archive under that name would need no signature."""
    return archive.name.endswith(ENCRYPTED) or age.is_encrypted(str(archive))


def choose(source: Path, series: Series, *, signing: bool = False) -> Path:
    """`signing` is whether the host's backups are signed nowadays."""
    if source.is_file():
        return source
    if not (found := series.within(source)):
        raise HostError(
            f"There is no backup of {series.host} in {source}. Set backup_dir to the folder, or restore_file to one."
        )
    if signing and not is_encrypted(found[-1]) and any(map(is_encrypted, found)):
        raise HostError(
            f"{found[-1]} is not signed, though older backups of {series.host} are, so anyone may have made it. "
            "Name the archive that you trust with restore_file."
        )
    return found[-1]


def fetched(remote: Remote, series: Series, name: str | None) -> Path:
    """The named archive or else the newest, downloaded once in a run. Only signed ones are ever taken from a remote."""
    folder = scratch("download", (remote.folder, series))
    if not series.within(folder):
        names = remote.names()
        found = [one for one in series.among(names) if one.endswith(ENCRYPTED)]
        if not found:
            raise HostError(f"There is no backup of {series.host} in {remote.folder}.")
        if (name := name or found[-1]) not in found:
            raise HostError(
                f"{remote.folder} has no backup of {series.host} named {name}. Its newest are {', '.join(found[-3:])}."
            )
        folder.mkdir(0o700, exist_ok=True)
        for file in (*([name + SIGNATURE] if name + SIGNATURE in names else []), name):
            remote.fetch(file, str(folder / file))
    return series.within(folder)[-1]


def identities_in(path: Path | None) -> str:
    if not path:
        raise HostError(
            "The archive is encrypted. Name the file with your age key, as in -e restore_identity=~/key.txt."
        )
    if age.IDENTITY.search(str(path)):
        raise HostError("restore_identity must name the file that holds the key, and not be the key itself.")
    try:
        with path.open("rb") as file:
            # PowerShell saves text as UTF-16.
            text = file.read(_MAX_IDENTITY_BYTES).replace(b"\0", b"").decode(errors="replace")
    except OSError as error:
        raise HostError(f"restore_identity, {path}, cannot be read: {error.strerror}.") from error
    if not (keys := age.IDENTITY.findall(text)):
        raise HostError(
            f"restore_identity, {path}, has no line that starts with AGE-SECRET-KEY-1. "
            "If a passphrase protects it, first open it with `age --decrypt`."
        )
    return "\n".join(keys)


def verified_manifest(archive: Path, signers: Signers, identity: Path | None = None) -> Data:
    """An archive is read through once in a run. Its host verifies that what arrives has the same seal."""
    found = archive.stat()
    kept = str(scratch("manifest", (str(archive), signers, found.st_ino, found.st_size, found.st_ctime_ns)))
    if not (text := read_text(kept)):
        if encrypted := is_encrypted(archive):
            signers.verify(archive)
        text = json.dumps(reader.read(str(archive), identities=identities_in(identity) if encrypted else None))
        if os.stat(archive).st_ctime_ns != found.st_ctime_ns:
            raise HostError(f"{archive} changed while it was verified.")
        write_file(kept, text, 0o600, own_account())
    manifest: Data = json.loads(text)
    return manifest


def encrypt_anew(archive: Path, identity: Path | None, copy: Path) -> str:
    """For the way to its host, which must never have the owner's key. Returns a key that opens only this copy."""
    pair = age.new_pair()
    with (
        copy.open("wb") as file,
        age.decrypting(str(archive), identities_in(identity)) as source,
        age.encrypting(file, [pair.recipient]) as sink,
    ):
        shutil.copyfileobj(source, sink, reader.CHUNK_BYTES)
    return pair.identity
