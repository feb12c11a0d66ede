"""A plugin's pin: its hash, those of its dependencies, and what it offers. None of its code is run."""

from __future__ import annotations

from typing import Any

from .._core.config_keys import dig
from .._core.errors import HostError
from .._core.lock_files import FORMAT
from .._core.names import LABEL
from .._system.files import json_object, read_text
from .registry import Listing
from .workshop import Workshop

Data = dict[str, Any]
_CONTRACTS = {
    "services": ("speechProviders", "embeddingProviders", "mediaUnderstandingProviders"),
    "search": ("webSearchProviders", "webFetchProviders"),
    "tools": ("tools",),
}


def offers(manifest: Data) -> dict[str, list[str]]:
    """From a plugin's openclaw.plugin.json."""
    contracts = dig(manifest, "contracts")
    found = {kind: [name for key in keys for name in contracts.get(key, [])] for kind, keys in _CONTRACTS.items()}
    found["providers"] = manifest.get("providers", [])
    found["channels"] = manifest.get("channels", [])
    return {kind: sorted(set(map(str, names))) for kind, names in found.items() if names}


def _peers(manifest: Data) -> dict[str, str]:
    """OpenClaw's installer adds these, and links to OpenClaw itself."""
    optional = dig(manifest, "peerDependenciesMeta")
    peers = dig(manifest, "peerDependencies").items()
    return {name: wanted for name, wanted in peers if name != "openclaw" and not dig(optional, name).get("optional")}


def lock_plugin(shop: Workshop, listing: Listing, version: str) -> Data:
    name = listing.name
    dependencies = {**_peers(listing.versions[version]), name: version}
    folder, lock = shop.install({"name": "plugin", "dependencies": dependencies}, "--legacy-peer-deps")
    manifest = json_object(read_text(f"{folder}/node_modules/{name}/openclaw.plugin.json"))
    if not LABEL.matches(str(manifest.get("id", ""))):
        raise HostError(f"{name}@{version} has no openclaw.plugin.json with an id, so it is no plugin for OpenClaw.")
    own, packages = f"node_modules/{name}", lock["packages"]
    # Most of OpenClaw's own plugins hold their dependencies, so that one hash pins all.
    has_others = any(path not in ("", own) and not entry.get("inBundle") for path, entry in packages.items())
    return {
        "format": FORMAT,
        "id": manifest["id"],
        "name": name,
        "version": version,
        "integrity": packages[own]["integrity"],
        **offers(manifest),
        **({"packages": packages} if has_others else {}),
    }
