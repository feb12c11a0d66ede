"""Claim a host for this run, or give it back."""

from __future__ import annotations

from .._system.host import Host
from .._system.module import FLEET, STATE, Params
from .._system.run_lock import BusyError, claimed

ARGUMENT_SPEC: Params = {
    "run": {"type": "str"},
    "ended": {"type": "str"},
    "surveyed_after": {"type": "str"},
    "force": {"type": "bool", "default": False},
    **STATE,
    **FLEET,
}


def apply(host: Host, params: Params) -> Params:
    if host.check_mode:
        return {}
    try:
        run, release = params["run"], params["state"] == "absent"
        with claimed(params["fleet"], run, ended=params["ended"], release=release) as last:
            return {
                "overtaken": last is None or not (last == params["surveyed_after"] or last.startswith(f"{run} at "))
            }
    except BusyError as busy:
        return {} if params["state"] == "absent" else {"failed": True, "msg": str(busy), "holder": busy.holder}
