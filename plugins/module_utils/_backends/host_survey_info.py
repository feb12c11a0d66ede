"""Run many of this collection's modules in check mode, in one call."""

from __future__ import annotations

from types import ModuleType

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from .._core.errors import HostError
from .._system.host import Host
from .._system.module import FLEET, Params
from .._system.run_lock import last_visit

ARGUMENT_SPEC: Params = {
    "steps": {"type": "dict", "default": {}},
    "secrets": {"type": "dict", "default": {}, "no_log": True},
    "host_secrets": {"type": "dict", "default": {}, "no_log": True},
    "preflight": {"type": "dict"},
    **FLEET,
}
# By a module's option, ours that fills it.
_SECRETS = {"secrets": "secrets", "tokens": "secrets", "host_secrets": "host_secrets"}


# A host compiles what it imports anew in each call, so it imports only the group that it is asked for.
def _of_any_host() -> list[ModuleType]:
    from . import apt_packages, tailscale_node, ufw_firewall  # noqa: PLC0415

    return [apt_packages, tailscale_node, ufw_firewall]


def _of_a_vps() -> list[ModuleType]:
    from . import vps_account, vps_sshd  # noqa: PLC0415

    return [vps_account, vps_sshd]


def _of_a_gateway() -> list[ModuleType]:
    from . import (  # noqa: PLC0415
        bot_info,
        control_ui,
        discord_bot_info,
        docker_engine,
        gateway_link,
        openclaw_gateway,
        openclaw_install,
        openclaw_jobs,
        openclaw_rename,
        openclaw_workspace,
        sandbox_container,
        sandbox_egress,
        sandbox_fence,
        sandbox_image,
        sandbox_mcp,
        sandbox_network,
        sandbox_ssh,
        socat_bridge,
    )

    return [
        *(discord_bot_info, docker_engine, gateway_link, openclaw_gateway, openclaw_install, openclaw_rename),
        *(openclaw_workspace, sandbox_container, sandbox_egress, sandbox_fence, sandbox_image, sandbox_network),
        *(sandbox_mcp, openclaw_jobs, sandbox_ssh, socat_bridge, bot_info, control_ui),
    ]


def backend_of(module: str) -> ModuleType:
    if module == "alert_timer":
        from . import alert_timer  # noqa: PLC0415

        return alert_timer
    if module == "backup_timer":
        from . import backup_timer  # noqa: PLC0415

        return backup_timer
    known: dict[str, ModuleType] = {}
    for group in (_of_any_host, _of_a_vps, _of_a_gateway):
        known |= {backend.__name__.rpartition(".")[2]: backend for backend in group()}
        if module in known:
            return known[module]
    raise HostError(f"A step's module must be one of {', '.join(sorted(known))}, not {module!r}.")


def _validated(spec: Params, options: Params) -> Params:
    read = ArgumentSpecValidator(spec).validate(options)
    if read.error_messages:
        raise HostError(" ".join(read.error_messages))
    return dict(read.validated_parameters)


def look(host: Host, module: str, options: Params, given: Params) -> Params:
    backend, onlooker = backend_of(module), Host(check_mode=True, warnings=host.warnings, secrets=host.secrets)
    spec: Params = backend.ARGUMENT_SPEC
    try:
        params = _validated(spec, options | {name: given[source] for name, source in _SECRETS.items() if name in spec})
        result = {**backend.apply(onlooker, params), "error": None}
    except (HostError, OSError) as error:
        result = {"error": str(error)}
    return {**result, "changes": [change.subject for change in onlooker.changes], "has_chores": onlooker.has_chores}


def _preflight(host: Host, params: Params) -> Params:
    from . import host_info  # noqa: PLC0415

    # Read first, so that whatever another run does from now on counts as after it.
    visit = last_visit(params["fleet"])
    return {**host_info.apply(host, _validated(host_info.ARGUMENT_SPEC, params["preflight"])), "last_visit": visit}


def apply(host: Host, params: Params) -> Params:
    found = {} if params["preflight"] is None else _preflight(host, params)
    looks = {name: look(host, step["module"], step["options"], params) for name, step in params["steps"].items()}
    return {**found, "steps": looks}
