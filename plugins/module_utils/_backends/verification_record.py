"""Note which agents have passed verification."""

from __future__ import annotations

from .._gateway.verified import write_verified
from .._system.host import Host, find_account
from .._system.module import Params

ARGUMENT_SPEC: Params = {"agents": {"type": "dict", "required": True}, "user": {"type": "str", "default": "openclaw"}}


def apply(host: Host, params: Params) -> Params:
    write_verified(host, find_account(params["user"]), params["agents"])
    return {}
