"""A release's lock: every package's hash, and what the plan needs to know about the release."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from .._core import lock_files
from .._core.config_keys import dig
from .._core.errors import HostError
from .._core.npm_names import NPM_SPEC
from .._gateway.release import PACKAGE, POSTINSTALL
from .._system.files import json_object, json_text, read_text
from .plugin_lock import offers
from .shapes import ROOT, shapes_of, shapes_text
from .workshop import Workshop

Data = dict[str, Any]
# No command lists the built-in tools without a running gateway, so their groups are looked for by content.
_LIST_TOOLS = """
import { readdirSync } from "node:fs";
const files = readdirSync("dist").filter((name) => /^tool-catalog.*\\.m?js$/.test(name));
const modules = await Promise.all(files.map((name) => import(`${process.cwd()}/dist/${name}`)));
const groups = modules.flatMap(Object.values).find((value) => Array.isArray(value?.["group:fs"]));
console.log(JSON.stringify(Object.values(groups).flat()));
"""


def _read(path: Path) -> Data:
    return json_object(read_text(str(path)))


def catalogue_of(entries: list[Data], bundled: set[str]) -> dict[str, Data]:
    """By id, each plugin that OpenClaw would fetch by itself, with what in a config makes it do so."""
    found = {}
    for entry in (dig(entry, "openclaw") for entry in entries):
        channel, spec = dig(entry, "channel").get("id"), dig(entry, "install").get("npmSpec", "")
        plugin = dig(entry, "plugin").get("id") or channel
        providers = [name for one in entry.get("providers", []) for name in (one["id"], *one.get("aliases", []))]
        contracts = {**dig(entry, "contracts"), "tools": []}
        contracts.setdefault("webSearchProviders", [one["id"] for one in entry.get("webSearchProviders", [])])
        if plugin and plugin not in bundled and NPM_SPEC.matches(spec):
            manifest = {"channels": [channel] if channel else [], "providers": providers, "contracts": contracts}
            found[plugin] = {"spec": spec, **offers(manifest)}
    return found


def _tools(shop: Workshop, package: Path, manifests: list[Data]) -> list[str]:
    """Those that an agent can have without anyone asking for them."""
    tools = {tool for one in manifests if one.get("enabledByDefault") for tool in offers(one).get("tools", [])}
    try:
        tools.update(json.loads(shop.node(str(package), "--input-type=module", "--eval", _LIST_TOOLS)))
    except (HostError, ValueError):
        shop.npm.host.warnings.append(
            "This release's built-in tools could not be listed. Sandboxed agents keep their exact lists, but an "
            "agent with no sandbox gets any tool that the release adds."
        )
    return sorted(tools)


def _retired_models(manifests: list[Data]) -> list[str]:
    """A config that names one is invalid."""
    found = (entry for manifest in manifests for entry in dig(manifest, "modelCatalog").get("suppressions", []))
    return sorted({f"{entry['provider']}/{entry['model']}".lower() for entry in found if "when" not in entry})


def _config_keys(shop: Workshop, package: Path) -> dict[str, str]:
    try:
        shapes = shapes_of(json.loads(shop.node(str(package), "openclaw.mjs", "config", "schema")))
    except (HostError, ValueError):
        shapes = {}
    if "keys" in shapes.get(ROOT, {}):
        return {lock_files.CONFIG_KEYS: shapes_text(shapes)}
    shop.npm.host.warnings.append("`openclaw config schema` gave no schema, so the plan cannot check raw config.")
    return {}


def lock_release(shop: Workshop, version: str) -> dict[str, str]:
    """The lock's files, by name."""
    manifest = {"name": "clawfleet-openclaw", "private": True, "dependencies": {"openclaw": version}}
    folder, lock = shop.install(manifest)
    package = Path(folder, PACKAGE)
    if (package / POSTINSTALL).exists():
        shop.node(str(package), POSTINSTALL)
    bundled = [_read(path) for path in package.glob("dist/extensions/*/openclaw.plugin.json")]
    catalogues = sorted(package.glob("scripts/lib/official-external-*-catalog.json"))
    facts = {
        "format": lock_files.FORMAT,
        "node": dig(_read(package / "package.json"), "engines").get("node", "*"),
        "tools": _tools(shop, package, bundled),
        "retired_models": _retired_models(bundled),
        "plugins": catalogue_of(
            [entry for path in catalogues for entry in _read(path).get("entries", [])],
            {one.get("id", "") for one in bundled},
        ),
    }
    return {
        lock_files.MANIFEST: json.dumps(manifest, separators=(",", ":")) + "\n",
        lock_files.PACKAGES: json.dumps(lock, indent=2) + "\n",
        **_config_keys(shop, package),
        lock_files.FACTS: json_text(facts),
    }
