"""Raw OpenClaw config adds to what is derived, and undoes a guard only when told to by name."""

from __future__ import annotations

import pytest

from .support import Data, at, config_of, nested, plan, problems, refusals, with_scout

SCOUT = "agents.entries.scout."
OVERRIDES = [
    ("gateway.bind", "lan"),
    ("gateway.auth.mode", "none"),
    ("gateway.auth.allowTailscale", True),
    ("gateway.tailscale.mode", "funnel"),
    ("tools.agentToAgent.enabled", True),
    ("tools.sessions.visibility", "all"),
    ("tools.elevated.enabled", True),
    ("tools.exec.host", "gateway"),
    ("$include", "./more.json5"),
    ("channels.$include", "./more.json5"),
    ("agents.defaults.sandbox.mode", "off"),
    ("agents.defaults.sandbox.sessionToolsVisibility", "all"),
    ("agents.defaults.sandbox.docker.network", "bridge"),
    ("agents.defaults.sandbox.docker.seccompProfile", "unconfined"),
    ("agents.defaults.sandbox.browser.enabled", True),
    (SCOUT + "sandbox.mode", "off"),
    (SCOUT + "sandbox.docker.capDrop", []),
    (SCOUT + "sandbox.docker.readOnlyRoot", False),
    (SCOUT + "sandbox.docker.binds", ["/srv/data:/data"]),
    (SCOUT + "sandbox.docker.user", "1234"),
    (SCOUT + "sandbox.docker.dangerouslyAllowContainerNamespaceJoin", True),
    (SCOUT + "tools.elevated.enabled", True),
    (SCOUT + "subagents.allowAgents", ["*"]),
]
PARENTS = ["gateway", "gateway.auth", "tools", "agents", "agents.defaults.sandbox", SCOUT + "sandbox.docker"]


def with_raw(path: str, value: object, *acknowledged: str, **entry: object) -> Data:
    raw = nested(path.removeprefix(SCOUT), value)
    own, general = (raw, None) if path.startswith(SCOUT) else (None, raw)
    agents = {"scout": {"config": own, **entry}}
    return {"openclaw_agents": agents, "openclaw_config": general, "openclaw_acknowledge": list(acknowledged)}


@pytest.mark.parametrize(("path", "value"), OVERRIDES)
def test_an_override_needs_its_own_name_acknowledged(path: str, value: object) -> None:
    [found] = problems(with_raw(path, value, path.rpartition(".")[0], "*"))
    assert found.variable in (f"openclaw_config.{path}", f"openclaw_agents.scout.config.{path.removeprefix(SCOUT)}")
    assert f"add {path} to openclaw_acknowledge" in found.fix

    plans, findings = plan(with_raw(path, value, path))
    assert at(plans, f"gw.gateway.config.{path}") == value
    assert [warning.variable for warning in findings.warnings] == [found.variable]


@pytest.mark.parametrize("value", [False, "", [], "off"])
@pytest.mark.parametrize("path", PARENTS)
def test_replacing_a_parent_is_an_override(path: str, value: object) -> None:
    found = refusals(with_raw(path, value), need_secrets=True)
    assert found.keys() & {f"openclaw_config.{path}", f"openclaw_agents.scout.config.{path.removeprefix(SCOUT)}"}


@pytest.mark.parametrize("value", [None, {}])
@pytest.mark.parametrize("path", PARENTS)
def test_an_empty_parent_removes_nothing(path: str, value: object) -> None:
    assert config_of(with_raw(path, value)) == config_of(with_scout())


@pytest.mark.parametrize(
    ("path", "value"),
    [("gateway.bind", "loopback"), ("update.checkOnStart", True), (SCOUT + "tools.elevated.enabled", False)],
)
def test_harmless_keys_need_no_acknowledgement(path: str, value: object) -> None:
    assert at(config_of(with_raw(path, value)), path) == value


@pytest.mark.parametrize("path", ["agents.entries", "agents.list"])
def test_agents_cannot_come_from_raw_config(path: str) -> None:
    assert "openclaw_agents.NAME" in refusals(with_raw(path, {"extra": {}}, path))[f"openclaw_config.{path}"]


@pytest.mark.parametrize("level", [SCOUT, "agents.defaults."])
@pytest.mark.parametrize("user", ["0:0", "root", 0, "0:1000", "00", " root:root"])
def test_root_cannot_have_a_writable_workspace(user: object, level: str) -> None:
    path = level + "sandbox.docker.user"
    [found] = problems(with_raw(path, user, path))
    assert "sandbox.packages" in found.fix
    assert at(config_of(with_raw(path, user, path, sandbox={"workspace_access": "ro"})), path) == user


def test_a_gateway_bridge_needs_auth() -> None:
    variables = with_raw("gateway.auth.mode", "none", "gateway.auth.mode", gateway_bridge=True)
    assert list(refusals(variables)) == ["openclaw_agents.scout.gateway_bridge"]


def test_a_sandbox_is_closed_by_default() -> None:
    config = config_of(with_scout())
    sandbox = at(config, SCOUT + "sandbox")
    closed = {"network": "clawfleet-scout", "readOnlyRoot": True, "capDrop": ["ALL"], "pidsLimit": 512, "cpus": 1}
    assert sandbox["mode"] == "all"
    assert sandbox["docker"].items() >= {**closed, "memory": "1024m", "memorySwap": "1024m"}.items()
    assert "binds" not in sandbox["docker"]
    assert (at(config, "gateway.bind"), at(config, "tools.agentToAgent.enabled")) == ("loopback", False)
