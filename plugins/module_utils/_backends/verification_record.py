"""Note which agents have passed verification."""

from __future__ import annotations

from .._host import Host, find_account
from .._module import Params
from .._verified import write_verified

ARGUMENT_SPEC: Params = {"agents": {"type": "dict", "required": True}, "user": {"type": "str", "default": "openclaw"}}


def apply(host: Host, params: Params) -> Params:
    write_verified(host, find_account(params["user"]), params["agents"])
    return {}
