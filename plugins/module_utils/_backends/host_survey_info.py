"""Run many of this collection's modules in check mode, in one call."""

from __future__ import annotations

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from .._core.errors import HostError
from .._system.host import Host
from .._system.module import Params
from . import (
    apt_packages,
    discord_bot_info,
    docker_engine,
    gateway_link,
    openclaw_gateway,
    openclaw_install,
    openclaw_rename,
    openclaw_workspace,
    sandbox_container,
    sandbox_egress,
    sandbox_fence,
    sandbox_image,
    sandbox_network,
    sandbox_ssh,
    socat_bridge,
    tailscale_node,
    ufw_firewall,
    vps_account,
    vps_sshd,
)

ARGUMENT_SPEC: Params = {
    "steps": {"type": "dict", "required": True},
    "secrets": {"type": "dict", "default": {}, "no_log": True},
}
BACKENDS = {
    backend.__name__.rpartition(".")[2]: backend
    for backend in (
        *(apt_packages, discord_bot_info, docker_engine, gateway_link, openclaw_gateway, openclaw_install),
        *(openclaw_rename, openclaw_workspace, sandbox_container, sandbox_egress, sandbox_fence, sandbox_image),
        *(sandbox_network, sandbox_ssh, socat_bridge, tailscale_node, ufw_firewall, vps_account, vps_sshd),
    )
}


def look(host: Host, module: str, options: Params, secrets: Params) -> Params:
    if not (backend := BACKENDS.get(module)):
        raise HostError(f"A step's module must be one of {', '.join(BACKENDS)}, not {module!r}.")
    spec: Params = backend.ARGUMENT_SPEC
    read = ArgumentSpecValidator(spec).validate(options | dict.fromkeys(spec.keys() & {"secrets", "tokens"}, secrets))
    onlooker = Host(check_mode=True, warnings=host.warnings, secrets=host.secrets)
    try:
        if read.error_messages:
            raise HostError(" ".join(read.error_messages))
        result = {**backend.apply(onlooker, read.validated_parameters), "error": None}
    except (HostError, OSError) as error:
        result = {"error": str(error)}
    return {**result, "changes": [change.subject for change in onlooker.changes]}


def apply(host: Host, params: Params) -> Params:
    steps = params["steps"].items()
    return {"steps": {name: look(host, step["module"], step["options"], params["secrets"]) for name, step in steps}}
