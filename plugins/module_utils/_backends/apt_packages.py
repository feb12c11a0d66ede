"""Install Debian packages, waiting for apt's lock."""

from __future__ import annotations

from .._core.errors import HostError
from .._core.names import PACKAGE, require
from .._system import apt, stock_services
from .._system.files import read_record, write_record
from .._system.host import Host
from .._system.module import STATE, Params

RECORD = "packages"
ARGUMENT_SPEC: Params = {
    "name": {"type": "list", "elements": "str", "default": []},
    "keep": {"type": "list", "elements": "str", "default": []},
    "lock_timeout": {"type": "int", "default": 600},
    "source": {
        "type": "dict",
        "options": {
            "name": {"type": "str", "required": True},
            "url": {"type": "str", "required": True},
            "suite": {"type": "str", "required": True},
            "key_url": {"type": "str", "required": True, "no_log": False},
            "fingerprint": {"type": "str", "required": True},
        },
    },
    **STATE,
}


def install(host: Host, missing: list[str], source: Params | None, lock_timeout: int) -> None:
    try:
        if source:
            apt.add_source(host, **source)
        if host.change("packages", "missing: " + " ".join(missing), "installed"):
            apt.install(host, missing, lock_timeout)
    except HostError:
        if source:
            apt.remove_source(host, source["name"])
        raise


def remember(host: Host, ours: Params, settled: set[str]) -> None:
    more = {"settled": names} if (names := sorted(settled.intersection(ours, stock_services.PACKAGES))) else {}
    write_record(host, RECORD, {"installed": ours, **more} if ours else {})


def apply(host: Host, params: Params) -> Params:
    names = [require(PACKAGE, name, "Each of name") for name in params["name"]]
    record = read_record(RECORD)
    # Package name to the name of the source that we added for it, if any.
    ours: dict[str, str | None] = record.get("installed", {})
    # Those whose stock service we have dealt with. Whoever starts it from then on means to.
    settled = set(record.get("settled", []))
    installed = apt.installed_packages(host)
    if params["state"] == "present":
        if unsettled := stock_services.unsettled(record, installed):
            for name in unsettled:
                stock_services.settle(host, name)
            settled.update(unsettled)
            remember(host, ours, settled)
        missing = [name for name in names if name.partition("=")[0] not in installed]
        if not missing:
            return {}
        # Recorded first, so that teardown knows of an install that was cut off.
        new = {name.partition("=")[0]: (params["source"] or {}).get("name") for name in missing}
        remember(host, ours | new, settled - new.keys())
        install(host, missing, params["source"], params["lock_timeout"])
        if not host.check_mode:
            remember(host, ours | new, settled | new.keys())
    else:
        leaving = [name for name in ours if (not names or name in names) and name not in params["keep"]]
        there = [name for name in leaving if name in installed]
        if there and host.change("packages", "installed: " + " ".join(there), "removed, unless still needed"):
            apt.purge(host, there, params["lock_timeout"])
        for source in filter(None, {ours.pop(name) for name in leaving}):
            apt.remove_source(host, source)
        remember(host, ours, settled)
    return {}
