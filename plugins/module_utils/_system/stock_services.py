"""The services that come with Squid and HAProxy. Our own units run those programs, so the stock ones stay off."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from . import systemd
from .host import Host

PACKAGES = ("haproxy", "squid")
# A package's scripts leave a file here when it is they that enable its service.
_ENABLED_BY_PACKAGE = "/var/lib/systemd/deb-systemd-helper-enabled/multi-user.target.wants"


def _turn_off(host: Host, package: str) -> None:
    host.run("systemctl", "disable", f"{package}.service")
    # Of a masked unit, Debian's scripts note nothing. They would take the next upgrade for the first install.
    host.run("deb-systemd-helper", "update-state", f"{package}.service", env={"DPKG_MAINTSCRIPT_PACKAGE": package})


@contextmanager
def kept_off(host: Host, packages: Iterable[str]) -> Iterator[None]:
    """Around an install, which would start them at once, Squid on every address."""
    chosen = [name for name in packages if name in PACKAGES]
    for name in chosen:
        host.run("systemctl", "mask", f"{name}.service")
    yield
    for name in chosen:
        host.run("systemctl", "unmask", f"{name}.service")
        _turn_off(host, name)


def unsettled(record: Mapping[str, Any], installed: Collection[str]) -> list[str]:
    """Those that we installed, and that an upgrade may start or have started."""
    ours = set(record.get("installed", {})).difference(record.get("settled", []))
    masked = {name for name in PACKAGES if os.path.realpath(systemd.unit_path(f"{name}.service")) == os.devnull}
    return [name for name in PACKAGES if name in ours and name in installed and name not in masked]


def _configured(host: Host, package: str, unit: systemd.Unit) -> bool:
    shipped = set(host.run("dpkg-query", "--listfiles", package).stdout.splitlines())
    added = any(str(path) not in shipped for path in Path(f"/etc/{package}").rglob("*"))
    edited = " c /etc/" in host.run("dpkg", "--verify", package, check=False).stdout
    overridden = os.path.exists(systemd.unit_path(unit.name)) or any(f"/{unit.name}.d/" in at for at in unit.drop_ins)
    return added or edited or overridden


def settle(host: Host, package: str) -> None:
    """A service that someone has started by hand, or runs with a config of their own, is left alone."""
    unit = systemd.show_unit(host, f"{package}.service")
    if unit.enablement == "enabled":
        if not os.path.exists(f"{_ENABLED_BY_PACKAGE}/{unit.name}"):
            return
        if _configured(host, package, unit):
            host.warnings.append(
                f"{unit.name} stays on, because someone has configured it. The fleet does not use it; "
                f"if you do not either, run `systemctl disable --now {package}`."
            )
            return
        # First, so that a run that is cut off here finds the unit still enabled.
        systemd.stop(host, unit)
    if host.change(f"{unit.name} after an upgrade of its package", "enabled", "disabled"):
        _turn_off(host, package)
