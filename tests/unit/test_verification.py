"""The controller's half of a verification: what it expects of a gateway, and what it makes of the answer."""

from __future__ import annotations

import pytest
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._inventory.gather import UnrenderableError
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._inventory.model import HostInput
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._plan.fleet import plan_fleet
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._report.findings import denied_of
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.expectations import expectations

from .support import Data, sound, with_scout

SEEN = {"known_vps": {}, "user": {"uid": 1234, "gid": 1234}, "addresses": {}}
SSH_BY_DEFAULT = "openclaw_config: {agents: {defaults: {sandbox: {backend: ssh}}}}"


def expected(plans: Data) -> Data:
    def reports(_host: str, name: str) -> Data:
        return SEEN if name == "common_host" else {}

    return expectations(plans["gw"], "gw", reports, plans.__getitem__, full=True)


@pytest.mark.parametrize(
    ("entry", "rest", "probed"),
    [
        ("", "", True),
        ("sandbox: false", "", False),
        ("config: {sandbox: {backend: ssh}}", "", False),
        ("", SSH_BY_DEFAULT, False),
        ("config: {sandbox: {backend: docker}}", SSH_BY_DEFAULT, True),
    ],
)
def test_only_a_sandbox_in_docker_is_probed(entry: str, rest: str, probed: bool) -> None:
    [agent] = expected(sound(with_scout(entry, rest)))["agents"]
    assert agent["has_sandbox"] is probed


def test_an_address_that_is_supplied_at_run_time_gives_way_to_the_hosts_name() -> None:
    def render(value: object) -> object:
        if value == "{{ later }}":
            raise UnrenderableError("'later' is undefined")
        return value

    variables = {"openclaw_agents": {}, "ansible_host": "{{ later }}", "ansible_port": "{{ later }}"}
    plan = plan_fleet([("gw", HostInput(variables, is_gateway=True, is_vps=False, render=render))], need_secrets=False)
    assert [(target["address"], target["port"]) for target in expected(plan.hosts)["targets"]] == [("gw", 22)]


@pytest.mark.parametrize(
    ("egress", "still_denied"),
    [
        (["public"], []),
        (["*.a.org"], ["a.org", "x.a.org:22"]),
        (["a.org:443", "*.a.org:22"], ["x.a.org"]),
        (["a.org", "*.x.a.org"], ["x.a.org", "x.a.org:22"]),
    ],
)
def test_a_denial_is_dropped_once_the_inventory_allows_it(egress: list[str], still_denied: list[str]) -> None:
    asked = [("a.org", 443), ("x.a.org", 443), ("x.a.org", 22)]
    denied = [{"agent": "a", "domain": domain, "port": port, "count": 1} for domain, port in asked]
    found = denied_of("gw", {"denied": denied}, [{"id": "a", "gateway": "gw", "egress": egress}])
    assert [one["domain"] for one in found] == still_denied
