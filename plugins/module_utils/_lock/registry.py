"""What an npm registry says of a package, and which of its versions is meant."""

from __future__ import annotations

import tempfile
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from .._core.errors import HostError
from .._core.npm_names import NPM_VERSION
from .._core.releases import RELEASE, base_of, is_extended_stable, is_newer, is_preview, order
from .._system.download import download
from .._system.files import json_object, read_text

PUBLIC_REGISTRY = "https://registry.npmjs.org"
OFFICIAL_SCOPE = "@openclaw/"


@dataclass(frozen=True)
class Listing:
    name: str
    tags: dict[str, str]
    # Each version's manifest.
    versions: dict[str, dict[str, Any]]

    def resolve(self, wanted: str) -> str:
        """`wanted` is an exact version or a tag."""
        version = str(self.tags.get(wanted, wanted))
        if version not in self.versions or not NPM_VERSION.matches(version):
            tags = ", ".join(f"{tag} ({found})" for tag, found in sorted(self.tags.items())[:10]) or "none"
            raise HostError(f"The registry has no {self.name}@{wanted}. Its tags for that package: {tags}.")
        return version

    def for_release(self, release: str) -> str:
        """OpenClaw's own plugins are numbered like it, but not every release republishes each of them."""
        if not self.name.startswith(OFFICIAL_SCOPE):
            return self.resolve("latest")
        numbered = [version for version in self.versions if RELEASE.matches(version)]
        earlier = [version for version in numbered if not is_preview(version) and is_newer(release, version)]
        exact = (version for version in (release, base_of(release)) if version in numbered)
        return self.resolve(next(exact, None) or max(earlier, key=order, default=release))

    def newer_than(self, release: str) -> str | None:
        """On the line that the release belongs to."""
        newest = self.tags.get("extended-stable" if is_extended_stable(release) else "latest", "")
        return newest if RELEASE.matches(newest) and is_newer(newest, release) else None


def listing(registry: str | None, name: str) -> Listing:
    url = f"{(registry or PUBLIC_REGISTRY).rstrip('/')}/{quote(name, safe='@')}"
    with tempfile.NamedTemporaryFile() as file:
        # The short form, which leaves out each version's texts.
        download(url, file.name, "openclaw_npm_registry", accept="application/vnd.npm.install-v1+json, */*")
        found = json_object(read_text(file.name))
    if not isinstance(found.get("versions"), dict):
        raise HostError(f"{url} does not answer as an npm registry does. Check openclaw_npm_registry.")
    return Listing(name, found.get("dist-tags") or {}, found["versions"])
