"""One request to the registry for locks. The controller tries it itself, and otherwise has a gateway do it."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any

from .._core.config_keys import dig
from .._core.errors import HostError
from .._core.lock_files import pin_file
from .._core.names import require
from .._core.npm_names import NPM_SPEC, split_spec
from .._core.releases import OLDEST, RELEASE, is_newer
from .._gateway.release import Node
from .._system.files import json_text
from .._system.host import Host
from .plugin_lock import lock_plugin
from .registry import listing
from .release_lock import lock_release
from .workshop import Workshop, workshop

Data = dict[str, Any]
# The first with an npm that can leave the registry's name out of a lock file.
_NODE_FOR_PLUGINS = ">=18"


def _workshop(host: Host, request: Mapping[str, Any], wanted: str) -> AbstractContextManager[Workshop]:
    return workshop(host, request["npm_registry"], wanted, Node(**request["node"]) if request["node"] else None)


def _release(host: Host, request: Mapping[str, Any]) -> Data:
    known = listing(request["npm_registry"], "openclaw")
    version = require(RELEASE, known.resolve(request["version"]), "The registry's answer")
    if is_newer(OLDEST, version):
        raise HostError(f"That is OpenClaw {version}, and the oldest that can be used is {OLDEST}.")
    if version in request["locked"]:
        return {"version": version, "files": {}}
    wanted = dig(known.versions[version], "engines").get("node", "*")
    with _workshop(host, request, wanted) as shop:
        return {"version": version, "files": lock_release(shop, version)}


def _plugins(host: Host, request: Mapping[str, Any]) -> Data:
    release, files = require(RELEASE, request["version"], "version"), {}
    with _workshop(host, request, _NODE_FOR_PLUGINS) as shop:
        for spec in request["plugins"]:
            name, wanted = split_spec(require(NPM_SPEC, spec, "Each of plugins"))
            try:
                known = listing(request["npm_registry"], name)
                pin = lock_plugin(shop, known, known.resolve(wanted) if wanted else known.for_release(release))
            except HostError as error:
                raise HostError(f"The plugin {spec} cannot be locked. {error}") from error
            files[pin_file(spec)] = json_text(pin)
    return {"version": release, "files": files}


def make_locks(host: Host, request: Mapping[str, Any]) -> Data:
    """`request` has the options of the module openclaw_lock_info."""
    return (_plugins if request["plugins"] else _release)(host, request)
