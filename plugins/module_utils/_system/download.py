"""HTTP downloads."""

from __future__ import annotations

import hashlib
import shutil

from .._core.errors import HostError


def download(url: str, path: str, setting: str, sha256: str | None = None, accept: str = "*/*") -> None:
    """`setting` names what the operator changes to use another source."""
    # They are slow to load, and most runs download nothing.
    import http.client  # noqa: PLC0415

    from ansible.module_utils.urls import open_url  # noqa: PLC0415

    try:
        with open_url(url, timeout=30, headers={"Accept": accept}) as response, open(path, "wb") as file:
            shutil.copyfileobj(response, file)
    except (OSError, http.client.HTTPException) as error:
        raise HostError(f"Cannot download {url}: {error}. To use a mirror, set {setting}.") from error
    if sha256:
        with open(path, "rb") as saved:
            found = hashlib.file_digest(saved, "sha256").hexdigest()
        if found != sha256:
            raise HostError(f"{url} has SHA-256 {found}, not {sha256}. Nothing was installed from it. Check {setting}.")
