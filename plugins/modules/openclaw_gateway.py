#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: openclaw_gateway
short_description: Run the OpenClaw gateway on a config that is wholly ours
version_added: 0.1.0
author: The clawfleet.sandbox maintainers
description:
  - >-
    Replaces C(~/.openclaw/openclaw.json) as a whole. To edit agents in a config that someone else keeps, use
    M(clawfleet.sandbox.openclaw_agent).
  - >-
    The installed OpenClaw validates a changed config first, and its warnings count as errors. The gateway then
    takes it by hot reload where it can, and by a restart otherwise. If it does not become ready, the previous
    config, secrets and environment are put back.
  - >-
    The gateway runs as C(clawfleet-gateway.service), with the config read-only to it. With nothing to change, the
    module starts no OpenClaw process.
  - With O(state=absent) the unit, secrets and environment go. The config and the gateway's state stay.
requirements:
  - M(clawfleet.sandbox.openclaw_install)
  - iproute2
extends_documentation_fragment:
  - clawfleet.sandbox._common
  - clawfleet.sandbox._common.state
  - clawfleet.sandbox._common.fleet
options:
  config:
    description: The whole config, in OpenClaw's keys, with references in place of secrets.
    type: dict
    default: {}
  secrets:
    description:
      - Secrets by name, written to C(~/.openclaw/clawfleet-secrets.json) for the config's file references.
      - The one named C(gateway) is generated and kept, unless it is given.
    type: dict
    default: {}
  environment:
    description:
      - "Environment variables for OpenClaw. A value is text, or C({secret: NAME}) for one of O(secrets)."
      - An unsandboxed agent's commands inherit them, so prefer file references for secrets.
    type: dict
    default: {}
  pair_tokens:
    description:
      - >-
        Tokens to generate, by name. Each is put wherever O(config) has C(token: "${NAME}"), because A2A takes no file
        reference.
      - >-
        The value is null, or the peer of M(clawfleet.sandbox.gateway_link) that generates the same token under the
        same name.
    type: dict
    default: {}
  plugin_files:
    description: The texts of this collection's OpenClaw plugin, by file name. They go to C(/opt/clawfleet/plugin).
    type: dict
    default: {}
  plugin_packages:
    description: Plugins to install from npm.
    type: list
    elements: dict
    default: []
    suboptions:
      name: {description: The package's name., type: str, required: true}
      version: {description: Its exact version., type: str, required: true}
      integrity: {description: "Its checksum, as in a lock file.", type: str, required: true}
  npm_registry: {description: An npm mirror., type: str}
  user: {description: The service user., type: str, default: openclaw}
  fenced:
    description: Start only if the table of M(clawfleet.sandbox.sandbox_fence) can be loaded.
    type: bool
    default: false
  adopt:
    description: Replace a config that this module did not write, after a backup. Otherwise it is refused.
    type: bool
    default: false
  timeout: {description: How many seconds the gateway may take to become ready., type: int, default: 420}
"""

EXAMPLES = r"""
- name: Run a gateway
  clawfleet.sandbox.openclaw_gateway:
    config:
      gateway:
        mode: local
        bind: loopback
        auth: {mode: token, token: {source: file, provider: clawfleet, id: /gateway}}
      secrets:
        providers:
          clawfleet: {source: file, mode: json, path: /home/openclaw/.openclaw/clawfleet-secrets.json}
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
applied_by:
  description: V(reload) or V(restart); null if the gateway needed neither, and in check mode.
  returned: when O(state=present)
  type: str
"""

import time

from ..module_utils import _gateway_plugins as plugins
from ..module_utils import _gateway_service as service
from ..module_utils import _systemd
from ..module_utils._files import read_text, remove
from ..module_utils._gateway_config import GatewayFiles, refuse_foreign_config
from ..module_utils._gateway_unit import ENVIRONMENT_PATH, UNIT, config_path, secrets_path, unit
from ..module_utils._host import Host, HostError, find_account
from ..module_utils._module import FLEET, STATE, Params, run_module
from ..module_utils._names import MARK, PLUGIN_DIR
from ..module_utils._openclaw_cli import COMMAND

ARGUMENT_SPEC: Params = {
    "config": {"type": "dict", "default": {}},
    "secrets": {"type": "dict", "default": {}, "no_log": True},
    "environment": {"type": "dict", "default": {}},
    "pair_tokens": {"type": "dict", "default": {}, "no_log": False},
    "plugin_files": {"type": "dict", "default": {}},
    "plugin_packages": {
        "type": "list",
        "elements": "dict",
        "default": [],
        "options": {key: {"type": "str", "required": True} for key in ("name", "version", "integrity")},
    },
    "npm_registry": {"type": "str"},
    "user": {"type": "str", "default": "openclaw"},
    "fenced": {"type": "bool", "default": False},
    "adopt": {"type": "bool", "default": False},
    "timeout": {"type": "int", "default": 420},
    **STATE,
    **FLEET,
}


def prepare(host: Host, params: Params, files: GatewayFiles) -> bool:
    """Install the plugins, and have the config judged with them. True if a plugin changed."""
    earlier, was_running = len(host.changes), _systemd.show_unit(host, UNIT).active
    try:
        if params["plugin_files"]:
            plugins.ensure_own_plugin(host, params["plugin_files"])
        for package in params["plugin_packages"]:
            plugins.ensure_package(host, files.user, package, params["npm_registry"])
        changed = len(host.changes) > earlier
        files.validate(plugins_missing=changed and host.check_mode)
    except HostError:
        if was_running and not _systemd.show_unit(host, UNIT).active:
            _systemd.restart(host, UNIT)
        raise
    return changed


def restart_reason(state: _systemd.Unit, params: Params, files: GatewayFiles, *, replaced: bool) -> str | None:
    user = files.user
    read_at_start = (_systemd.unit_path(UNIT), COMMAND, ENVIRONMENT_PATH, secrets_path(user.home))
    plugin_files = plugins.files_read_at_start(user, params["plugin_files"], params["plugin_packages"])
    if replaced or files.startup_files_differ or state.predates(*read_at_start, *plugin_files):
        return "its unit, program, plugins, secrets or environment changed"
    if files.config_differs and not service.reloads_hot(files.changed_keys):
        return "this config change needs a restart"
    if state.active and service.lacks_a_group(state.pid, user):
        return "its user's groups changed"
    return None


def activate(host: Host, params: Params, files: GatewayFiles, *, new_plugins: bool) -> str | None:
    probe, written_at = service.Probe.of(files.config), time.time()
    unit_text = unit(files.user, params["fleet"], fenced=params["fenced"])
    new_unit = bool(_systemd.write_units(host, {_systemd.unit_path(UNIT): unit_text}))
    state = _systemd.show_unit(host, UNIT)
    _systemd.warn_of_overrides(host, state)
    reason = restart_reason(state, params, files, replaced=new_unit or new_plugins)
    # A gateway that has only just started deserves its time before it is judged.
    patience = 0 if host.check_mode else max(0, state.started_at + params["timeout"] - time.time())
    if state.active and not reason:
        reason = service.lasting_fault(host, probe, patience)
    files.write()
    if state.active and not reason and files.changed_keys and not host.check_mode:
        if service.took_new_config(host, written_at) and not service.lasting_fault(host, probe, params["timeout"]):
            _systemd.ensure_enabled(host, state)
            return "reload"
        reason = "it did not take the new config"
    if not _systemd.ensure_running(host, state, reason) or host.check_mode:
        return None
    service.require_ready(host, probe, params["timeout"])
    return "restart"


def roll_back(host: Host, params: Params, files: GatewayFiles) -> str:
    if not files.restore():
        return ""
    try:
        _systemd.restart(host, UNIT)
        service.require_ready(host, service.Probe.of(files.old_config), params["timeout"])
    except HostError:
        return "\nThe previous config was put back, and the gateway is not ready on that either."
    return "\nThe previous config was put back, and the gateway is running on it."


def stop(host: Host, params: Params) -> None:
    _systemd.remove_units(host, [UNIT])
    remove(host, ENVIRONMENT_PATH)
    if user := find_account(params["user"]):
        remove(host, secrets_path(user.home))


def apply(host: Host, params: Params) -> Params:
    if params["state"] == "absent":
        stop(host, params)
        return {}
    user = host.account(params["user"])
    if not params["adopt"]:
        refuse_foreign_config(config_path(user.home))
    files = GatewayFiles(host, user, params)
    port, new_plugins = service.Probe.of(files.config).port, False
    if MARK in (read_text(COMMAND) or "") and host.has_program("ss"):
        service.refuse_foreign_listener(host, port)
        new_plugins = prepare(host, params, files)
    else:
        host.lacks("OpenClaw or iproute2", "Install both, or use the openclaw role.")
        # Only --check gets here, and it still names each edited file.
        if params["plugin_files"]:
            plugins.ensure_own_plugin(host, params["plugin_files"])
    try:
        applied_by = activate(host, params, files, new_plugins=new_plugins)
    except HostError as error:
        raise HostError(f"{error}{roll_back(host, params, files)}") from error
    if not params["plugin_files"]:
        remove(host, PLUGIN_DIR)
    if service.discord_is_failing(port):
        host.warnings.append(f"The gateway runs, but a bot is not connected to Discord. See `journalctl -u {UNIT}`.")
    return {"applied_by": applied_by}


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
