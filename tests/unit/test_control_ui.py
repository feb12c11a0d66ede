"""openclaw_control_ui: the plan, the tailnet's policy, and what counts as someone else's route."""

from __future__ import annotations

from typing import Any

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._backends import control_ui
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.errors import HostError
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway.control_ui_relay import SOURCE, TARGET
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Host
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.tailscale_serve import Serve
from ansible_collections.clawfleet.sandbox.plugins.module_utils._verify.control_ui import route_checks
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._inventory.model import HostInput
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._plan.fleet import plan_fleet

from .support import Data, at, config_of, nested, refusals, sound, with_scout

VPS = {"tailscale_tags": ["tag:vps"]}
SERVED = {"openclaw_agents": {"scout": {}}, "openclaw_control_ui": "tailnet", "tailscale_tags": ["tag:gw"]}
NAME = "gw.example.ts.net"


def served(**handlers: Data) -> Data:
    paths = {f"/{path.removeprefix('root')}": handler for path, handler in handlers.items()}
    return {"TCP": {"443": {"HTTPS": True}}, "Web": {f"{NAME}:443": {"Handlers": paths}}}


OURS = served(root={"Proxy": TARGET})


def policy(gateway: Data) -> Any:
    hosts = [("gw", HostInput(gateway, True, False)), ("vps", HostInput(VPS, False, True))]
    return plan_fleet(hosts, need_secrets=False, with_policy=True).tailnet_policy


def test_the_gateway_stays_on_loopback_and_asks_for_its_token() -> None:
    given = {**SERVED, "openclaw_config": {"gateway": {"trustedProxies": ["10.0.0.5"]}}}
    found = at(sound(given, vps=VPS), "gw.gateway.config.gateway")
    assert (found["bind"], found["auth"]["mode"], found["auth"]["allowTailscale"]) == ("loopback", "token", False)
    assert found["trustedProxies"] == ["10.0.0.5", SOURCE]
    assert "tailscale" not in found


def test_by_default_nothing_is_added() -> None:
    assert "trustedProxies" not in config_of(with_scout())["gateway"]
    assert "443" not in str(policy({**SERVED, "openclaw_control_ui": "loopback"}))


def test_the_policy_admits_admins_and_tests_that_the_vps_is_refused() -> None:
    found = policy(SERVED)
    assert found["grants"] == [{"src": ["autogroup:admin"], "dst": ["tag:gw"], "ip": ["tcp:443"]}]
    assert "tag:gw:443" in next(test["deny"] for test in found["tests"] if test["src"] == "tag:vps")


@pytest.mark.parametrize(
    ("key", "value"),
    [("auth.mode", "none"), ("auth.allowTailscale", True), ("tailscale.mode", "serve"), ("tls.enabled", True)],
)
def test_raw_config_that_would_undo_it_is_refused_even_if_acknowledged(key: str, value: object) -> None:
    raw = {"openclaw_config": nested(f"gateway.{key}", value), "openclaw_acknowledge": [f"gateway.{key}"]}
    assert "openclaw_control_ui" in refusals(SERVED | raw, vps=VPS)[f"openclaw_config.gateway.{key}"]


def test_a_bridge_to_the_gateway_and_an_untagged_vps_are_refused() -> None:
    found = refusals({**SERVED, "openclaw_agents": {"scout": {"gateway_bridge": True}}})
    assert set(found) == {"openclaw_agents.scout.gateway_bridge", "tailscale_tags"}


@pytest.mark.parametrize(
    ("certificates", "config", "said"),
    [
        (False, {}, "HTTPS Certificates"),
        (True, served(root={"Proxy": "http://127.0.0.1:3000"}), "already serves something else"),
        (True, {"TCP": {"443": {"TCPForward": "127.0.0.1:8443"}}}, "not as HTTPS"),
        (True, {"Foreground": {"1f": served(root={"Text": "x"})}}, "a running `tailscale serve`"),
        (True, served(hook={"Text": "x"}) | {"AllowFunnel": {f"{NAME}:443": True}}, "Funnel"),
    ],
)
def test_a_host_that_is_not_ready_is_refused_with_nothing_changed(
    monkeypatch: pytest.MonkeyPatch, certificates: bool, config: Data, said: str
) -> None:
    monkeypatch.setattr(control_ui, "read_serve", lambda _host: Serve(NAME, certificates, config))
    monkeypatch.setattr(Host, "has_program", lambda _host, _name: True)
    monkeypatch.setattr(control_ui, "_run_relay", lambda *_given: pytest.fail("the relay was started"))
    with pytest.raises(HostError, match=said):
        control_ui.apply(Host(check_mode=True), {"state": "present", "gateway_port": 18789, "fleet": "lab"})


@pytest.mark.parametrize("config", [{}, OURS, served(mine={"Text": "x"}), {"TCP": {"8443": {"HTTP": True}}}])
def test_other_paths_and_ports_are_in_nobodys_way(config: Data) -> None:
    assert Serve(NAME, True, config).obstacle(TARGET) is None


@pytest.mark.parametrize(
    ("config", "verdicts"),
    [
        (OURS, "pass pass pass"),
        (served(root={"Proxy": TARGET}, app={"Proxy": "http://127.0.0.1:1878"}), "pass pass pass"),
        ({}, "fail pass pass"),
        (OURS | {"AllowFunnel": {f"{NAME}:443": True}}, "pass fail pass"),
        (served(root={"Proxy": TARGET}, app={"Proxy": "http://localhost:18789/"}), "pass pass fail"),
        (OURS | {"Foreground": {"1f": {"TCP": {"99": {"TCPForward": "127.0.0.1:18789"}}}}}, "pass pass fail"),
    ],
)
def test_verify_reads_the_live_routes(config: Data, verdicts: str) -> None:
    assert [check.verdict for check in route_checks(Serve(NAME, True, config), 18789)] == verdicts.split()
