"""Make the lock of a release of OpenClaw, or those of plugins."""

from __future__ import annotations

from .._core.names import URL, VERSION, require
from .._lock.locking import make_locks
from .._system.host import Host
from .._system.module import Params

ARGUMENT_SPEC: Params = {
    "version": {"type": "str", "required": True},
    "locked": {"type": "list", "elements": "str", "default": []},
    "plugins": {"type": "list", "elements": "str", "default": []},
    "npm_registry": {"type": "str"},
    "node": {
        "type": "dict",
        "options": {
            "version": {"type": "str", "required": True},
            "url": {"type": "str", "required": True},
            "sha256": {"type": "str"},
        },
    },
}


def apply(host: Host, params: Params) -> Params:
    if params["npm_registry"]:
        require(URL, params["npm_registry"], "npm_registry")
    if params["node"]:
        require(VERSION, params["node"]["version"], "node.version")
        require(URL, params["node"]["url"], "node.url")
    return make_locks(host, params)
