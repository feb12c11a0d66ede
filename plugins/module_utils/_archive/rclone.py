"""rclone. A remote's options reach it in its environment, which takes any text and which only its user can read."""

from __future__ import annotations

import json
import os
import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field

from .._core.errors import HostError
from .._core.names import Form
from .._system.module import masked
from .programs import complaint, located

OPTION = Form(r"[a-z0-9][a-z0-9_]{0,63}", "an option as rclone.conf has it, such as access_key_id")
FOLDER = Form(r"[^\x00-\x1f\x7f]{1,512}", "a bucket or a folder, such as my-bucket/fleet")
_NAME = "upload"
_PATIENCE = ("--retries=2", "--retries-sleep=5s", "--low-level-retries=3", "--contimeout=30s", "--timeout=5m")
# Unless told so, it makes the bucket and reads back what it wrote, and a key that may only add files can do neither.
_ONLY_ADDING = {"RCLONE_S3_NO_CHECK_BUCKET": "true", "RCLONE_S3_NO_HEAD": "true", "RCLONE_GCS_NO_CHECK_BUCKET": "true"}
# A shorter value is a switch or a number, and masking it would garble the rest.
_SHORTEST_SECRET = 6


@dataclass(frozen=True)
class Remote:
    # As REMOTE:PATH.
    folder: str
    # With none, the remote is one in the user's own rclone.conf.
    options: Mapping[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, upload: Mapping[str, str]) -> Remote:
        """From `upload` in fleet_backups."""
        return cls(f"{_NAME}:{upload['path']}", {key: value for key, value in upload.items() if key != "path"})

    def path(self, name: str) -> str:
        return self.folder + ("" if self.folder.endswith((":", "/")) else "/") + name

    def _run(self, failure: str, command: str, *paths: str, flags: tuple[str, ...] = ()) -> bytes:
        own = {f"RCLONE_CONFIG_{_NAME}_{key}".upper(): value for key, value in self.options.items()}
        environment = {**os.environ, **({**_ONLY_ADDING, **own, "RCLONE_CONFIG": os.devnull} if own else {})}
        argv = [located("rclone"), command, *_PATIENCE, *flags, "--", *paths]
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, env=environment, check=False)
        if done.returncode:
            raise HostError(f"{failure}: {self._reason(done.stderr)}.")
        return done.stdout

    def _reason(self, output: bytes) -> str:
        secrets = [value for value in self.options.values() if len(value) >= _SHORTEST_SECRET]
        last = re.split(r"(?m)^\d{4}/\d\d/\d\d \d\d:\d\d:\d\d ", output.decode(errors="replace"))[-1]
        # A URL can hold a secret in another spelling.
        said = masked(re.sub(r"\w+://[^\s\"]+", "(its URL)", last), secrets)
        return complaint(" ".join(said.split())[:400].encode())

    def add(self, path: str) -> None:
        name = os.path.basename(path)
        try:
            self._run(f"{name} was not uploaded", "copyto", path, self.path(name), flags=("--no-check-dest",))
        except HostError:
            # An earlier upload may have arrived unnoticed, on a remote that lets nothing be overwritten.
            if not self._holds(name, os.path.getsize(path)):
                raise

    def _holds(self, name: str, size: int) -> bool:
        try:
            return bool(json.loads(self._run("", "lsjson", self.path(name), flags=("--stat",)))["Size"] == size)
        except HostError:
            return False

    def names(self) -> list[str]:
        listed = self._run(f"{self.folder} could not be listed", "lsf", self.folder, flags=("--files-only",))
        return listed.decode(errors="replace").splitlines()

    def fetch(self, name: str, path: str) -> None:
        self._run(f"{self.path(name)} could not be downloaded", "copyto", self.path(name), path)
