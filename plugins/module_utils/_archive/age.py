"""age, always as a pipe, so that what it protects is never in a file."""

from __future__ import annotations

import contextlib
import re
import subprocess
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import IO, cast

from .._core.errors import HostError
from .._core.names import Form
from .programs import complaint, located

RECIPIENT = Form(r"age1[02-9ac-hj-np-z]{58}", "an age public key: age1 and 58 more letters and digits")
IDENTITY = re.compile(r"AGE-SECRET-KEY-1[0-9A-Z]{58}")
_MAGIC = b"age-encryption.org/"


@dataclass(frozen=True)
class KeyPair:
    recipient: str
    identity: str = field(repr=False)


def new_pair() -> KeyPair:
    made = subprocess.run([located("age-keygen")], capture_output=True, check=False)
    text = made.stdout.decode()
    recipient, identity = re.search(RECIPIENT.pattern, text), IDENTITY.search(text)
    if not (recipient and identity):
        raise HostError(f"age-keygen made no key: {complaint(made.stderr)}.")
    return KeyPair(recipient[0], identity[0])


def is_encrypted(path: str) -> bool:
    with open(path, "rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


@contextlib.contextmanager
def _running(failure: str, *arguments: str, stdout: IO[bytes] | int) -> Iterator[subprocess.Popen[bytes]]:
    """If age gives up, the other end of its pipe fails too, and age knows better why."""
    process = subprocess.Popen(
        [located("age"), *arguments], stdin=subprocess.PIPE, stdout=stdout, stderr=subprocess.PIPE
    )
    whole = False
    try:
        yield process
        whole = True
    finally:
        for pipe in filter(None, (process.stdin, process.stdout)):
            with contextlib.suppress(BrokenPipeError):
                pipe.close()
        errors = cast("IO[bytes]", process.stderr)
        with errors:
            said = errors.read()
        # When we stop early, a signal ends it, and that is no news.
        if process.wait() > 0 or (whole and process.returncode):
            raise HostError(f"{failure}: {complaint(said)}.")


@contextlib.contextmanager
def encrypting(file: IO[bytes], recipients: Iterable[str]) -> Iterator[IO[bytes]]:
    arguments = (f"--recipient={recipient}" for recipient in recipients)
    with _running("The archive could not be encrypted", *arguments, stdout=file) as process:
        yield cast("IO[bytes]", process.stdin)


@contextlib.contextmanager
def decrypting(path: str, identities: str) -> Iterator[IO[bytes]]:
    """It must be read to its end. What was read can be trusted only once this has ended."""
    arguments = ("--decrypt", "--identity=-", "--", path)
    with _running(f"{path} could not be decrypted", *arguments, stdout=subprocess.PIPE) as process:
        with cast("IO[bytes]", process.stdin) as pipe:
            pipe.write(identities.encode())
        yield cast("IO[bytes]", process.stdout)
