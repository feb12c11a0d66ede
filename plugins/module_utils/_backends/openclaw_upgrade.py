"""Begin, commit or roll back an upgrade of OpenClaw.

The record is written before each step, so that the next run knows what a killed one may have done. In the phase
`saving` only the gateway was stopped; in `switching` and `undoing` there is a whole backup, and anything may differ.
"""

from __future__ import annotations

import contextlib
import fcntl
import os
from collections.abc import Iterator
from pathlib import Path

from .._archive import reader, state_backup
from .._archive.unpacker import unpack
from .._broker.names import DESCRIPTION
from .._core.errors import HostError
from .._core.names import PLUGIN_DIR, STATE_DIR
from .._gateway import release as openclaw_release
from .._gateway import service, versions
from .._gateway import upgrade as upgrades
from .._gateway.agent_state import AGENT_DATABASE
from .._gateway.cli import COMMAND, OpenClaw
from .._gateway.config import configured_agents
from .._gateway.halt import halt
from .._gateway.migration import schema_of
from .._gateway.unit import ENVIRONMENT_PATH, UNIT, config_path, secrets_path
from .._system import systemd
from .._system.files import json_object, read_text, record_path, write_record
from .._system.host import Account, Host, wait_until
from .._system.module import Params
from .._verify import proof

ARGUMENT_SPEC: Params = {
    "version": {"type": "str", "required": True},
    "step": {"type": "str", "required": True, "choices": ["prepare", "begin", "commit", "roll_back"]},
    "user": {"type": "str", "default": "openclaw"},
    "timeout": {"type": "int", "default": 420},
}
# With the state folder, which holds the config, the secrets and the plugins from npm.
PROGRAM_FILES = (
    *(COMMAND, PLUGIN_DIR, ENVIRONMENT_PATH, DESCRIPTION),
    *(systemd.unit_path(UNIT), record_path(versions.VERSION_RECORD)),
)
BOT_SECONDS = 90
MOST_LISTED = 10


@contextlib.contextmanager
def alone() -> Iterator[None]:
    """A step can outlive the run that started it, and the next run must wait for it."""
    descriptor = os.open(STATE_DIR, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def state_folder(user: Account) -> str:
    return os.path.dirname(config_path(user.home))


def live_probe(user: Account) -> service.Probe:
    return service.Probe.of(json_object(read_text(config_path(user.home))))


def prepare(host: Host, params: Params) -> Params:
    """An unfinished upgrade goes on if it is still wanted, because the new version may have been at work since."""
    wanted, upgrade = params["version"], versions.under_way()
    upgrades.refuse_unsupported(upgrade.get("from") or versions.version_in_use(), wanted)
    if upgrade and upgrade["phase"] == "switching":
        write_record(host, versions.UPGRADE_RECORD, {**upgrade, "keep_new_state": True})
    if upgrade and (upgrade["to"], upgrade["phase"]) != (wanted, "switching"):
        host.warnings.append(f"An upgrade to {upgrade['to']} was cut off. {roll_back(host, params)['outcome']}")
    return {"needed": bool(versions.under_way()) or versions.version_in_use() not in (None, wanted)}


def begin(host: Host, params: Params) -> Params:
    wanted, current = params["version"], versions.version_in_use()
    upgrades.refuse_unsupported(current, wanted)
    if versions.under_way() or current in (None, wanted):
        return {}
    upgrades.refuse_older_databases(str(current), wanted)
    if not host.change("OpenClaw", str(current), wanted):
        return {}
    user, unit = host.account(params["user"]), systemd.show_unit(host, UNIT)
    probe = live_probe(user)
    upgrade = {
        "from": current,
        "to": wanted,
        "command": read_text(COMMAND) or "",
        "was_running": not unit.given_up,
        "working_channels": sorted(probe.channels - probe.failing_channels()) if unit.active else [],
    }
    write_record(host, versions.UPGRADE_RECORD, {**upgrade, "phase": "saving"})
    systemd.stop(host, unit)
    state_backup.save(host, upgrades.BACKUP, state_folder(user), also=PROGRAM_FILES)
    write_record(host, versions.UPGRADE_RECORD, {**upgrade, "phase": "switching"})
    return {}


def left_behind(user: Account, version: str) -> list[str]:
    """OpenClaw says that it is ready although it has shut out an agent whose database it could not migrate."""
    agents, schema = configured_agents(config_path(user.home)), openclaw_release.database_schemas(version).get("agent")
    databases = {agent: Path(state_folder(user), "agents", agent, AGENT_DATABASE) for agent in agents}
    return [agent for agent, path in databases.items() if schema and path.exists() and schema_of(path) != schema]


def fault(host: Host, user: Account, upgrade: Params, timeout: int) -> str | None:
    probe = live_probe(user)
    if found := service.lasting_fault(host, probe, timeout):
        return found
    if (running := service.running_version(probe.port)) != upgrade["to"]:
        return f"it says that its version is {running}"
    if agents := left_behind(user, upgrade["to"]):
        return f"it has not migrated the history of {', '.join(agents)}"
    # An upgrade that an earlier release of the collection began has only bots_worked.
    worked = set(upgrade.get("working_channels", ["discord"] if upgrade.get("bots_worked") else []))
    wait_until(lambda: not worked & probe.failing_channels(), BOT_SECONDS, 1)
    if broken := worked & probe.failing_channels():
        return f"it no longer connects to {', '.join(sorted(broken))}"
    return None


def failed_proofs(host: Host, user: Account) -> list[str]:
    def say(agent: str, message: str) -> str:
        words = ("--agent", agent, "--session-key", f"agent:{agent}:clawfleet-proof", "--message", message)
        done = OpenClaw(host, user).run("agent", *words, "--timeout", "120", check=False)
        return done.stderr + done.stdout

    return proof.faults(json_object(read_text(config_path(user.home))), say, host.warnings.append)


def commit(host: Host, params: Params) -> Params:
    if not (upgrade := versions.under_way()) or not host.change("upgrade", "under way", "committed"):
        return {}
    user = host.account(params["user"])
    host.secrets.update(map(str, json_object(read_text(secrets_path(user.home))).values()))
    if found := fault(host, user, upgrade, params["timeout"]):
        raise HostError(f"The upgraded gateway is not healthy: {found}. Its log ends:\n{service.log_tail(host)}")
    if failed := failed_proofs(host, user):
        listed = "".join(f"\n- {line}" for line in failed[:MOST_LISTED])
        raise HostError(f"OpenClaw {upgrade['to']} does not hold to the plan:{listed}")
    openclaw_release.prune(host, upgrade["command"] + (read_text(COMMAND) or ""))
    write_record(host, versions.VERSION_RECORD, {"version": upgrade["to"]})
    write_record(host, versions.UPGRADE_RECORD, {})
    return {"outcome": f"OpenClaw went from {upgrade['from']} to {upgrade['to']}."}


def put_back(host: Host, user: Account, upgrade: Params) -> list[str]:
    def make_way() -> None:
        write_record(host, versions.UPGRADE_RECORD, {**upgrade, "phase": "undoing"})
        halt(host)

    archive = state_backup.archive_path(upgrades.BACKUP)
    kept = unpack(
        host,
        archive,
        reader.read(archive)["roots"],
        heir=lambda _: user,
        make_way=make_way,
        keep_old=[state_folder(user)] if upgrade.get("keep_new_state") else [],
    )
    systemd.reload_manager(host)
    # The backup must never be put back again over what the old version does from here on.
    write_record(host, versions.UPGRADE_RECORD, {**upgrade, "phase": "saving"})
    return kept


def roll_back(host: Host, params: Params) -> Params:
    if not (upgrade := versions.under_way()):
        return {"outcome": "The gateway was not touched."}
    if not host.change("upgrade", "under way", "rolled back"):
        return {"outcome": "It would be rolled back."}
    user = host.account(params["user"])
    kept = [] if upgrade["phase"] == "saving" else put_back(host, user, upgrade)
    outcome = f"Program, config and state are back on {upgrade['from']}"
    try:
        if upgrade["was_running"]:
            systemd.ensure_running(host, systemd.show_unit(host, UNIT))
            service.require_ready(host, live_probe(user), params["timeout"])
        outcome += ", and the gateway is ready." if upgrade["was_running"] else ". The gateway is stopped, as it was."
    except HostError as error:
        outcome += f", but that does not work either. {error}"
    write_record(host, versions.UPGRADE_RECORD, {})
    return {"outcome": outcome + "".join(f"\nThe state that {upgrade['to']} left is in {path}." for path in kept)}


def apply(host: Host, params: Params) -> Params:
    step = {"prepare": prepare, "begin": begin, "commit": commit, "roll_back": roll_back}[params["step"]]
    with alone() if os.path.isdir(STATE_DIR) else contextlib.nullcontext():
        return step(host, params)
