"""apt-get and dpkg-query. Ansible's apt module cannot run under --check on a host without python3-apt."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Sequence

from .._core.errors import HostError
from .._core.names import KEY_FINGERPRINT, LABEL, SUITE, URL, header, require
from . import stock_services
from .download import download
from .files import ensure_file, make_parents, read_text, remove
from .host import Host, output_tail

APT_DIR = "/etc/apt"
_EARLIER_SOURCE = re.compile(
    re.escape(header()) + r"Types: deb\nURIs: (\S+)\nSuites: (\S+)\nComponents: main\nSigned-By: (\S+) (\S+)\n"
)
_LOCKED = re.compile(r"Could not get lock|Unable to (lock|acquire)|lock was locked by ")
_ENVIRONMENT = {"DEBIAN_FRONTEND": "noninteractive", "NEEDRESTART_MODE": "l"}


def package_states(host: Host) -> dict[str, str]:
    rows = host.run("dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package}\n").stdout.splitlines()
    return {name: state for state, name in map(str.split, rows)}


def installed_packages(host: Host) -> set[str]:
    return {name for name, state in package_states(host).items() if state == "installed"}


def _run_when_unlocked(host: Host, lock_timeout: int, *argv: str, check: bool = True) -> str:
    # apt's own DPkg::Lock::Timeout covers neither the lock on its lists nor dpkg run directly.
    deadline = time.monotonic() + lock_timeout
    while (done := host.run(*argv, check=False, env=_ENVIRONMENT, timeout=1800)).returncode:
        if not _LOCKED.search(done.stderr):
            if check:
                raise HostError(f"`{' '.join(argv)}` failed: {output_tail(done)}")
            break
        if time.monotonic() > deadline:
            raise HostError(f"apt was still locked after {lock_timeout} s: {output_tail(done, 3)}")
        time.sleep(2)
    return done.stderr


def install(host: Host, packages: Sequence[str], lock_timeout: int) -> None:
    # Finishes what an interrupted run left half installed.
    _run_when_unlocked(host, lock_timeout, "dpkg", "--configure", "--pending")
    # Someone else's broken source must not stop us, but it may explain a failure.
    complaints = _run_when_unlocked(host, lock_timeout, "apt-get", "update", "--quiet", check=False)
    options = ("--yes", "--quiet", "--no-install-recommends", "--no-remove", "-o", "Dpkg::Options::=--force-confold")
    try:
        with stock_services.kept_off(host, [name.partition("=")[0] for name in packages]):
            _run_when_unlocked(host, lock_timeout, "apt-get", "install", *options, *packages)
    except HostError as error:
        raise HostError(f"{error}\n{complaints}".strip()) from error


def purge(host: Host, packages: Sequence[str], lock_timeout: int) -> None:
    """Through apt's own reckoning, so that a package that others came to depend on stays."""
    _run_when_unlocked(host, lock_timeout, "apt-mark", "auto", *packages)
    simulation = host.run(
        "apt-get", "--simulate", "-o", "APT::AutoRemove::SuggestsImportant=false", "autoremove"
    ).stdout
    unneeded = set(re.findall(r"^Remv (\S+)", simulation, re.MULTILINE)).intersection(packages)
    if unneeded:
        _run_when_unlocked(host, lock_timeout, "apt-get", "remove", "--yes", "--quiet", *sorted(unneeded))


def _source_paths(name: str) -> tuple[str, str, str]:
    """The source, where earlier releases kept it, and its keyring. Tailscale updates itself only from this name."""
    require(LABEL, name, "source.name")
    sources = f"{APT_DIR}/sources.list.d"
    return f"{sources}/{name}.list", f"{sources}/clawfleet-{name}.sources", f"{APT_DIR}/keyrings/clawfleet-{name}.gpg"


def _source_text(url: str, suite: str, keyring: str, fingerprint: str) -> str:
    return f"{header()}deb [signed-by={keyring},{fingerprint}] {url} {suite} main\n"


def _is_foreign(source: str) -> bool:
    return os.path.lexists(source) and not (read_text(source) or "").startswith(header())


def add_source(host: Host, name: str, url: str, suite: str, key_url: str, fingerprint: str) -> None:
    """apt accepts only the key with this fingerprint, whatever else the downloaded keyring holds."""
    source, earlier, keyring = _source_paths(name)
    require(KEY_FINGERPRINT, fingerprint, "source.fingerprint")
    text = _source_text(
        require(URL, url, "source.url"), require(SUITE, suite, "source.suite"), keyring, fingerprint.upper()
    )
    if _is_foreign(source):
        host.warnings.append(f"{source} is not ours, so it is used as it is. Remove it to install from {url}.")
        return
    if not host.check_mode:
        make_parents(keyring)
        download(require(URL, key_url, "source.key_url"), keyring, f"{name}_apt_url")
        os.chmod(keyring, 0o644)
    ensure_file(host, source, text)
    remove(host, earlier)


def rename_earlier_source(host: Host, name: str) -> None:
    """Unless its owner has rewritten it, or has a source under the new name."""
    source, earlier, _keyring = _source_paths(name)
    found = _EARLIER_SOURCE.fullmatch(read_text(earlier) or "")
    if found and not _is_foreign(source):
        ensure_file(host, source, _source_text(*found.groups()))
        remove(host, earlier)


def remove_source(host: Host, name: str) -> None:
    source, *others = _source_paths(name)
    for path in others if _is_foreign(source) else (source, *others):
        remove(host, path)
