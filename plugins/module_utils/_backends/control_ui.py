"""Serve a gateway's Control UI on its tailnet."""

from __future__ import annotations

import os

from .._core.errors import HostError
from .._core.names import require_port
from .._gateway import control_ui_relay as relay
from .._system import systemd
from .._system.files import ensure_file, file_holds, remove, staged
from .._system.host import Host
from .._system.module import FLEET, STATE, Params
from .._system.tailscale_serve import PORT, Serve, read_serve, start_serving, stop_serving

ARGUMENT_SPEC: Params = {"gateway_port": {"type": "int", "default": 18789}, **STATE, **FLEET}
_ROUTE = "Tailscale Serve"
_OTHERWISE = "or set openclaw_control_ui to loopback."


def _refuse_unfit(serve: Serve) -> None:
    if not serve.has_certificates:
        raise HostError(
            "openclaw_control_ui is tailnet, but this tailnet issues no certificates. Turn on MagicDNS and HTTPS "
            f"Certificates on the DNS page of Tailscale's admin console, {_OTHERWISE}"
        )
    if obstacle := serve.obstacle(relay.TARGET):
        raise HostError(
            f"openclaw_control_ui is tailnet, but port {PORT} of {serve.name} {obstacle}. "
            f"See `tailscale serve status`, and move that to another port, {_OTHERWISE}"
        )


def _run_relay(host: Host, fleet: str, port: int) -> None:
    config = relay.config(fleet, port)
    if not file_holds(relay.CONFIG_PATH, config):
        with staged("/run/control-ui", relay.config(fleet, port, "127.0.0.1:1")) as candidate:
            host.run("haproxy", "-c", "-f", candidate)
    edited = ensure_file(host, relay.CONFIG_PATH, config)
    socket_path, service_path = map(systemd.unit_path, (relay.SOCKET, relay.SERVICE))
    changed = systemd.write_units(
        host, {socket_path: relay.socket_unit(fleet), service_path: relay.service_unit(fleet)}
    )
    socket, service = systemd.show_units(host, [relay.SOCKET, relay.SERVICE])
    moved = socket_path in changed or socket.predates(socket_path) or not os.path.exists(relay.SOCKET_PATH)
    if (moved or not socket.active) and service.active and not host.check_mode:
        # systemd starts no socket for a service that is already running.
        host.run("systemctl", "stop", relay.SERVICE)
    systemd.ensure_running(host, socket, "its socket changed" if moved else None)
    service = systemd.show_unit(host, relay.SERVICE)
    stale = edited or changed or service.predates(relay.CONFIG_PATH, service_path)
    systemd.ensure_running(host, service, "its config changed" if stale else None)
    for unit in (socket, service):
        systemd.warn_of_overrides(host, unit)


def _withdraw(host: Host) -> None:
    """The config goes last, so that a run that could not finish leaves a trace for the next."""
    if not any(map(os.path.lexists, (relay.CONFIG_PATH, *map(systemd.unit_path, (relay.SOCKET, relay.SERVICE))))):
        return
    systemd.remove_units(host, [relay.SOCKET, relay.SERVICE])
    serve = read_serve(host)
    if not serve and host.has_program("tailscale"):
        host.warnings.append("The Control UI is closed, but Tailscale is down, so its route waits for a later run.")
        return
    if serve and serve.root.get("Proxy") == relay.TARGET and host.change(_ROUTE, relay.TARGET, "no route"):
        stop_serving(host)
    remove(host, relay.CONFIG_PATH)


def apply(host: Host, params: Params) -> Params:
    if params["state"] == "absent":
        _withdraw(host)
        return {"url": None}
    require_port(params["gateway_port"], "gateway_port", lowest=1024)
    if not (serve := read_serve(host)) or not host.has_program("haproxy"):
        host.lacks("haproxy, or a connection to the tailnet,", "Run site.yml, which supplies both.")
        return {"url": None}
    _refuse_unfit(serve)
    _run_relay(host, params["fleet"], params["gateway_port"])
    if not serve.root and host.change(_ROUTE, "no route", relay.TARGET):
        start_serving(host, relay.TARGET)
    return {"url": f"https://{serve.name}/"}
