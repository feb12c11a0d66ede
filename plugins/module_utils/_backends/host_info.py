"""Report what a fleet host is, and refuse one that cannot work."""

from __future__ import annotations

import os
import platform
from dataclasses import fields

from .._core.errors import HostError
from .._core.names import INTERFACE_PREFIX, SSH_DIR, fleet_in
from .._gateway import link_keys, versions
from .._gateway.link_proxy import CONFIG_PATH, SERVICE, SOCKET
from .._gateway.revocations import all_marks
from .._gateway.verified import read_verified
from .._sandbox.egress_proxy import agents_with_traces
from .._sandbox.fence import RULES_PATH
from .._system import resident, stock_services
from .._system.apt import package_states
from .._system.cgroups import can_limit_memory
from .._system.files import read_record, read_text, record_path
from .._system.host import Host, find_account
from .._system.iptables import OtherRules, read_other_rules
from .._system.module import Params
from .._system.network import TAILNET_INTERFACE, first_ipv4, interface_addresses
from .._system.preflight import USED_PACKAGES, Needs, System, judge
from .._system.ssh_keys import KEY, public_key_of
from .._system.systemd import unit_path
from .._system.ufw import RECORD as FIREWALL_RECORD
from .._vps.agent_sshd import HOST_KEY_PATH

PROGRAMS = {"dockerd": "docker.io", "tailscale": "tailscale"}
# After an interrupted install the program is there and its package is not set up.
CUT_OFF = ("half-installed", "unpacked", "half-configured")
ARGUMENT_SPEC: Params = {
    "ufw": {"type": "bool", "default": False},
    "fleet": {"type": "str"},
    "user": {"type": "str"},
    "docker": {"type": "bool", "default": False},
    "minimum_memory_mb": {"type": "int", "default": 0},
    "minimum_cpus": {"type": "float", "default": 0},
    "memory_limits": {"type": "bool", "default": False},
    "public_keys": {"type": "bool", "default": False, "no_log": False},
}


def link_state(host: Host) -> Params | None:
    key_folder = os.path.dirname(link_keys.KEY_PATH)
    traces = (key_folder, record_path(link_keys.RECORD), CONFIG_PATH, *map(unit_path, (SOCKET, SERVICE)))
    if not any(map(os.path.lexists, traces)):
        return None
    return {"public_key": link_keys.public_key(host), "peers": link_keys.known_peers()}


def public_keys(host: Host) -> Params:
    can_read = host.has_program("ssh-keygen")

    def of(path: str) -> str | None:
        return public_key_of(host, path) if can_read else None

    agents = os.listdir(SSH_DIR) if os.path.isdir(SSH_DIR) else []
    return {"agent_keys": {name: of(f"{SSH_DIR}/{name}/{KEY}") for name in agents}, "host_key": of(HOST_KEY_PATH)}


def apply(host: Host, params: Params) -> Params:
    release, states = platform.freedesktop_os_release(), package_states(host)
    installed = {name for name, state in states.items() if state == "installed"}
    user = find_account(params["user"]) if params["user"] else None
    system = System(
        distribution=release["ID"],
        version=release.get("VERSION_ID"),
        machine=platform.machine(),
        systemd=os.path.isdir("/run/systemd/system"),
        root=os.geteuid() == 0,
        snap_docker=os.path.lexists("/snap/bin/docker"),
        memory_mb=os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // 2**20,
        cpus=os.cpu_count() or 1,
        packages=frozenset(installed),
        fleet=fleet_in(read_text(RULES_PATH) or ""),
        can_limit_memory=can_limit_memory(),
        rules=read_other_rules(host) if params["ufw"] and os.geteuid() == 0 else OtherRules(),
        # Every host of a fleet gets this record, teardown removes it, and no backup brings it to a replacement.
        built=os.path.exists(record_path(FIREWALL_RECORD)),
    )
    verdict = judge(system, Needs(**{need.name: params[need.name] for need in fields(Needs)}))
    # Ansible shows a warning without its host, and only once for all that have it.
    host.warnings.extend(f"{platform.node()}: {flaw}" for flaw in verdict.warnings)
    if verdict.refusals:
        raise HostError("This host cannot be used:" + "".join(f"\n- {reason}" for reason in verdict.refusals))
    interfaces = interface_addresses(host) if host.has_program("ip") else {}
    return {
        "distribution": system.distribution,
        "release": release.get("VERSION_CODENAME"),
        "packages": sorted(installed & USED_PACKAGES),
        "stock_services": stock_services.unsettled(read_record("packages"), installed),
        "programs": [
            name for name, package in PROGRAMS.items() if host.has_program(name) and states.get(package) not in CUT_OFF
        ],
        "link": link_state(host),
        "addresses": {
            name: first_ipv4(found) for name, found in interfaces.items() if name.startswith(INTERFACE_PREFIX)
        },
        "known_vps": read_record("known-vps").get("endpoints", {}),
        "proxies": sorted(agents_with_traces()),
        "residents": resident.installed(),
        "revoked": all_marks(),
        "tailnet_address": first_ipv4(interfaces.get(TAILNET_INTERFACE, [])),
        "openclaw_version": versions.version_in_use(),
        "verified": read_verified(user),
        "upgrading": bool(versions.under_way()),
        **(public_keys(host) if params["public_keys"] else {}),
        "user": user and {"uid": user.uid, "gid": user.gid},
    }
