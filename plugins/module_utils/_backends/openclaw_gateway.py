"""Run the OpenClaw gateway on a config that is wholly ours."""

from __future__ import annotations

import os
import time
from dataclasses import replace

from .._core.errors import HostError
from .._core.names import MARK, PLUGIN_DIR
from .._gateway import docker_access, migration, plugins, process, service, takeover, versions
from .._gateway.cli import COMMAND, NoVerdictError
from .._gateway.config import GatewayFiles, refuse_foreign_config, remove_secrets
from .._gateway.git_guard import GIT_GUARD
from .._gateway.launcher import LAUNCHER_PATH, launcher
from .._gateway.logins import missing_logins
from .._gateway.packages import Packages, Pin
from .._gateway.release import folders_in, release_in
from .._gateway.seal import SUMS, UNSEALED, flaw
from .._gateway.unit import ENVIRONMENT_PATH, UNIT, config_path, secrets_path, unit
from .._system import systemd
from .._system.files import ensure_file, read_text, remove
from .._system.host import Host, find_account
from .._system.module import FLEET, STATE, Params
from .openclaw_workspace import ensure_block

CHECK_PATIENCE = 30
ARGUMENT_SPEC: Params = {
    "config": {"type": "dict", "default": {}},
    "secrets": {"type": "dict", "default": {}, "no_log": True},
    "withheld": {"type": "list", "elements": "str", "default": []},
    "environment": {"type": "dict", "default": {}},
    "pair_tokens": {"type": "dict", "default": {}, "no_log": False},
    "plugin_files": {"type": "dict", "default": {}},
    "plugin_packages": {
        "type": "list",
        "elements": "dict",
        "default": [],
        "options": {
            **{key: {"type": "str", "required": True} for key in ("name", "version", "integrity")},
            "packages": {"type": "dict"},
        },
    },
    "logins": {"type": "dict", "default": {}},
    "npm_registry": {"type": "str"},
    "user": {"type": "str", "default": "openclaw"},
    "fenced": {"type": "bool", "default": False},
    "adopt": {"type": "bool", "default": False},
    "adopt_accounts": {"type": "dict", "default": {}},
    "version": {"type": "str"},
    "timeout": {"type": "int", "default": 420},
    "accepted": {"type": "str"},
    **docker_access.DOCKER_ACCESS,
    **STATE,
    **FLEET,
}


def validate(host: Host, files: GatewayFiles, pins: list[Pin], *, plugins_missing: bool) -> None:
    """Under --check, an install that an earlier task would mend must not stop the run that mends it."""
    packages = Packages(host, files.user)
    outdated = packages.names_by_id([pin for pin in pins if not packages.has(pin)])
    try:
        files.validate(plugins_missing=plugins_missing, pinned=packages.names_by_id(pins), outdated=outdated)
    except HostError as error:
        flaws = {flaw(host, folder) for folder in folders_in(read_text(COMMAND) or "")} if host.check_mode else set()
        # One that merely has no checksums is taken at its word, if it has one.
        if not flaws - {None, *([] if isinstance(error, NoVerdictError) else [UNSEALED])}:
            raise


def prepare(host: Host, params: Params, files: GatewayFiles) -> bool:
    """Migrate the state, install the plugins, and have the config judged with them. True if a plugin changed."""
    earlier = len(host.changes)
    if params["plugin_files"]:
        plugins.ensure_own_plugin(host, params["plugin_files"])
    # The installer may need migrated state, and the migration may need the new plugins.
    migrating = migration.is_due(host, files.user)
    unfinished = migrating and migration.attempt(host, files.user)
    before_packages = len(host.changes)
    Packages(host, files.user, params["npm_registry"]).ensure(params["plugin_packages"])
    changed = len(host.changes) > earlier
    if migrating:
        migration.finish(host, files.user, again=bool(unfinished) or len(host.changes) > before_packages)
    # Under --check an upgrade has not switched the program, and the old one may not know the new one's keys.
    awaits_upgrade = host.check_mode and params["version"] not in (None, release_in(read_text(COMMAND) or ""))
    if not awaits_upgrade and (changed or params["accepted"] != files.fingerprint()):
        validate(host, files, params["plugin_packages"], plugins_missing=changed and host.check_mode)
    return changed


def restart_reason(state: systemd.Unit, params: Params, files: GatewayFiles, *, replaced: bool) -> str | None:
    user = files.user
    read_at_start = (systemd.unit_path(UNIT), COMMAND, ENVIRONMENT_PATH, secrets_path(user.home))
    seals = [f"{folder}/{SUMS}" for folder in folders_in(read_text(COMMAND) or "")]
    plugin_files = [f"{PLUGIN_DIR}/{name}" for name in params["plugin_files"]]
    plugin_files += Packages(files.host, user).files_read_at_start(params["plugin_packages"])
    if replaced or files.startup_files_differ or state.predates(*read_at_start, *seals, *plugin_files):
        return "its unit, program, plugins, secrets or environment changed"
    if files.config_differs and not service.reloads_hot(files.changed_keys):
        return "this config change needs a restart"
    if files.config_differs and any(map(service.has_a_browser, (files.old_config, files.config))):
        return "its agents' browsers would not outlast a reload"
    if state.active and service.has_other_groups(state.pid, user, brokered=files.brokered):
        return "its user's groups changed"
    return None


def ensure_unit(host: Host, params: Params, files: GatewayFiles) -> tuple[systemd.Unit, bool]:
    """The unit's state, and whether what starts the gateway changed."""
    unit_text = unit(files.user, params["fleet"], fenced=params["fenced"], brokered=files.brokered)
    new_launcher = ensure_file(host, LAUNCHER_PATH, launcher(COMMAND, UNIT), 0o755)
    new_unit = systemd.write_units(host, {systemd.unit_path(UNIT): unit_text})
    state = systemd.show_unit(host, UNIT)
    set_aside = process.set_aside_other_commands(host, state)
    staying = tuple(path for path in state.drop_ins if path not in set_aside and os.path.exists(path))
    systemd.warn_of_overrides(host, replace(state, drop_ins=staying))
    return state, bool(new_launcher or new_unit or set_aside)


def activate(host: Host, params: Params, files: GatewayFiles, *, new_plugins: bool) -> str | None:
    probe, written_at = service.Probe.of(files.config, files.old_config), time.time()
    state, new_unit = ensure_unit(host, params, files)
    reason = restart_reason(state, params, files, replaced=new_unit or new_plugins)
    # A gateway that has only just started deserves its time before it is judged.
    patience = max(0, state.started_at + params["timeout"] - time.time())
    if state.active and not reason:
        reason = service.lasting_fault(host, probe, min(patience, CHECK_PATIENCE) if host.check_mode else patience)
        reason = reason or process.departure(host, files.config, probe.port)
    files.write()
    docker_access.provide(host, params["fleet"], files.user if files.brokered else None)
    if state.active and not reason and files.changed_keys and not host.check_mode:
        took = service.took_new_config(host, written_at, service.RELOAD_SECONDS, files.changed_keys)
        if took and not service.lasting_fault(host, probe, params["timeout"]):
            systemd.ensure_enabled(host, state)
            return "reload"
        reason = "it did not take the new config"
    if not systemd.ensure_running(host, state, reason) or host.check_mode:
        return None
    service.require_ready(host, probe, params["timeout"])
    return "restart"


def roll_back(host: Host, params: Params, files: GatewayFiles, pins: list[Pin], *, was_running: bool) -> str:
    # An upgrade goes back as a whole, with the program and the state.
    if versions.under_way() or host.check_mode:
        return ""
    earlier, restored, said = len(host.changes), files.restore(), ""
    try:
        Packages(host, files.user, params["npm_registry"]).ensure(pins)
        said = "\nThe previous plugins were put back." if len(host.changes) > earlier else ""
    except HostError as error:
        said = f"\nThe previous plugins could not be put back. {error}"
    if not restored and not (was_running and systemd.show_unit(host, UNIT).given_up):
        return said
    said += "\nThe previous config was put back" if restored else "\nThe config is unchanged"
    try:
        systemd.restart(host, UNIT)
        service.require_ready(host, service.Probe.of(files.old_config), params["timeout"])
    except HostError:
        return f"{said}, and the gateway is not ready on that either."
    return f"{said}, and the gateway is running on it."


def stop(host: Host, params: Params) -> None:
    systemd.remove_units(host, [UNIT])
    remove(host, LAUNCHER_PATH)
    remove(host, ENVIRONMENT_PATH)
    remove(host, GIT_GUARD)
    docker_access.provide(host, params["fleet"], None)
    if user := find_account(params["user"]):
        remove_secrets(host, user)


def is_installed(host: Host) -> bool:
    return MARK in (read_text(COMMAND) or "") and host.has_program("ss")


def report_missing_install(host: Host, params: Params) -> None:
    host.lacks("OpenClaw or iproute2", "Install both, or use the openclaw role.")
    # Only --check gets here, and it still names each edited file.
    if params["plugin_files"]:
        plugins.ensure_own_plugin(host, params["plugin_files"])


def update(host: Host, params: Params, files: GatewayFiles) -> Params:
    packages, wanted, installed = Packages(host, files.user), params["plugin_packages"], is_installed(host)
    if installed:
        service.refuse_foreign_listener(host, service.Probe.of(files.config).port)
    else:
        report_missing_install(host, params)
    pins, was_running = packages.standing(wanted), installed and not systemd.show_unit(host, UNIT).given_up
    on_trial = bool(versions.under_way() and wanted) or not all(map(packages.has, wanted))
    try:
        applied_by = activate(host, params, files, new_plugins=installed and prepare(host, params, files))
        if on_trial and not host.check_mode:
            packages.refuse_unloaded(wanted)
    except HostError as error:
        raise HostError(f"{error}{roll_back(host, params, files, pins, was_running=was_running)}") from error
    return {"applied_by": applied_by}


def adopt(host: Host, params: Params, files: GatewayFiles) -> Params:
    old = takeover.Takeover(host, files.user, files.config, params["adopt_accounts"])
    port = service.Probe.of(files.config).port
    try:
        old.refuse_other_release(params["version"])
        if host.has_program("ss") and not old.holds(port):
            service.refuse_foreign_listener(host, port)
        if not is_installed(host):
            report_missing_install(host, params)
            if judge := old.their_openclaw():
                files.validate(plugins_missing=True, judge=judge)
        else:
            # A package cannot be installed under a running gateway, so that one is stopped on a partial verdict.
            if not all(map(Packages(host, files.user).has, params["plugin_packages"])):
                files.validate(plugins_missing=True)
                old.begin()
            prepare(host, params, files)
        old.begin()
        applied_by = activate(host, params, files, new_plugins=True)
    except (HostError, OSError) as error:
        outcome = old.undo(params["timeout"])
        # Its agents would be told of tools and hosts that they do not have.
        for folder in old.workspaces if old.units and not host.check_mode else ():
            ensure_block(host, folder, None, files.user)
        raise HostError(f"{error}{outcome}") from error
    # Outside a fleet nothing takes the bridges' place.
    return {"applied_by": applied_by, "backup": old.finish(with_bridges=params["fenced"])}


def apply(host: Host, params: Params) -> Params:
    if params["state"] == "absent":
        stop(host, params)
        return {}
    user = host.account(params["user"])
    if not params["adopt"]:
        refuse_foreign_config(config_path(user.home))
    files = GatewayFiles(host, user, params)
    result = (adopt if takeover.is_due(user) else update)(host, params, files)
    if not params["plugin_files"]:
        remove(host, PLUGIN_DIR)
    probe = service.Probe.of(files.config)
    if result["applied_by"] == "restart" and (found := process.departure(host, files.config, probe.port)):
        raise HostError(f"The gateway was restarted, and still {found}. Look for the cause in `systemctl cat {UNIT}`.")
    host.warnings.extend(
        f"The gateway runs, but its channel {name} is failing. status.yml says why, as does `journalctl -u {UNIT}`."
        for name in sorted(probe.failing_channels())
    )
    result["missing_logins"] = missing_logins(host, user, files.config, params["logins"])
    return {**result, "accepted": files.accepted, "config_changes": files.summary() if files.changed_keys else None}
