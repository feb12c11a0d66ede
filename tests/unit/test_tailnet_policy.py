"""The derived policy grants the fleet's paths alone, and its tests agree with its grants."""

import json

import pytest
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._inventory.model import HostInput
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._plan.fleet import plan_fleet
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._report.review import review_files

from .support import PUBLIC_KEY

FLEET = {
    "a": {"openclaw_agents": {"scout": {"talks_to": "far@b", "vps": "vps"}}},
    "b": {"openclaw_agents": {"far": {}}, "ufw_ssh_from": "tailnet", "ansible_port": 2222},
    "c": {"openclaw_agents": {"x": {"vps": {"address": "100.64.0.9", "user": "x", "host_key": PUBLIC_KEY}}}},
    "vps": {"tailscale_ssh": True, "shared_vps_guests": {"g": {"public_key": PUBLIC_KEY, "source": "100.64.0.8"}}},
}


HEADSCALE = {"tailscale_login_server": "https://headscale.example.com", "tailscale_admins": "alice, bob@example.com"}


def planned(tags=lambda name: ["all", name], everywhere=None, **changes):
    hosts = [
        (
            name,
            HostInput(
                {
                    **given,
                    "openclaw_docker": "broker",
                    "tailscale_tags": tags(name),
                    **(everywhere or {}),
                    **changes.get(name, {}),
                },
                name != "vps",
                name == "vps",
            ),
        )
        for name, given in FLEET.items()
    ]
    return plan_fleet(hosts, need_secrets=False, with_policy=True)


def granted(policy):
    return {
        (source, f"{target}:{port.removeprefix('tcp:')}")
        for grant in policy["grants"]
        for source in grant["src"]
        for target in grant["dst"]
        for port in grant["ip"]
    }


def test_it_grants_these_paths_alone():
    plan = planned()
    assert granted(plan.tailnet_policy) == {
        ("tag:a", "tag:b:18790"),
        ("tag:a", "tag:vps:22022"),
        ("tag:c", "100.64.0.9:22022"),
        ("100.64.0.8", "tag:vps:22022"),
        ("autogroup:admin", "tag:vps:22"),
        ("autogroup:admin", "tag:b:2222"),
    }
    assert [(rule["src"], rule["dst"]) for rule in plan.tailnet_policy["ssh"]] == [(["autogroup:admin"], ["tag:vps"])]
    assert plan.findings.warnings == []


def test_its_tests_hold_under_its_grants():
    policy = planned().tailnet_policy
    accepted, denied = (
        {(test["src"], to) for test in policy["tests"] for to in test.get(key, [])} for key in ("accept", "deny")
    )
    assert accepted == {pair for pair in granted(policy) if pair[0].startswith("tag:")}
    assert denied.isdisjoint(granted(policy))
    assert denied >= {
        ("tag:b", "tag:a:18790"),
        ("tag:a", "tag:b:18789"),
        ("tag:vps", "tag:a:22"),
        ("tag:a", "tag:vps:22"),
    }


def test_hosts_that_it_cannot_tell_apart_are_named():
    assert [warning.host for warning in planned(lambda name: ["all"]).findings.warnings] == ["a", "b"]
    untagged = planned(lambda name: [])
    assert ("tag:fleet-a", "tag:fleet-b:18790") in granted(untagged.tailnet_policy)
    assert len(untagged.findings.warnings) == len(FLEET)


def files(plan):
    written = review_files(plan.hosts, plan.tailnet_policy)
    return {name: json.loads(text) for name, text in written.items() if name.startswith("tailnet-")}


def warned(plan):
    return {(found.host, found.variable) for found in plan.findings.warnings}


def test_the_join_tag_owns_every_hosts_tag_and_reaches_nothing():
    policy = planned().tailnet_policy
    assert policy.pop("tagOwners") == {
        "tag:fleet-join": ["autogroup:admin"],
        **{f"tag:{name}": ["autogroup:admin", "tag:fleet-join"] for name in ("all", *FLEET)},
    }
    assert "join" not in str(policy)


def test_a_tag_that_a_host_has_owns_no_other():
    plan = planned(c={"tailscale_tags": ["fleet-join"]})
    assert {owner for owners in plan.tailnet_policy["tagOwners"].values() for owner in owners} == {"autogroup:admin"}
    assert warned(plan) == {("c", "tailscale_tags")}


@pytest.mark.parametrize(
    ("variables", "action", "ports"),
    [
        ({"ansible_host": "203.0.113.5"}, "check", {22}),
        ({"ansible_host": "100.64.0.5"}, "accept", {22}),
        ({"ansible_host": "fd7a:115c:a1e0::5"}, "accept", {22}),
        ({"ansible_host": "VPS.example.ts.net"}, "accept", {22}),
        ({"ufw_ssh_from": "tailnet"}, "accept", {22}),
        ({"ansible_host": "100.64.0.5", "ansible_port": 2200}, "check", {22, 2200}),
    ],
)
def test_ansible_keeps_its_way_in_and_meets_no_login_page(variables, action, ports):
    policy = planned(vps=variables).tailnet_policy
    assert [(rule["action"], rule["dst"]) for rule in policy["ssh"]] == [(action, ["tag:vps"])]
    ways = {to for source, to in granted(policy) if source == "autogroup:admin" and "vps" in to}
    assert ways == {f"tag:vps:{port}" for port in ports}


def test_a_resolver_is_opened_to_the_hosts_that_name_it():
    resolver = {"tailscale_resolvers": "100.64.0.53"}
    added = granted(planned(a=resolver, b=resolver).tailnet_policy) - granted(planned().tailnet_policy)
    assert added == {(tag, f"100.64.0.53:{port}") for tag in ("tag:a", "tag:b") for port in ("53", "udp:53")}


@pytest.mark.parametrize(
    ("variables", "variable"),
    [
        ({"tailscale_resolvers": ["192.0.2.53"]}, "tailscale_resolvers[0]"),
        ({"tailscale_admins": ["autogroup:admin"]}, "tailscale_admins[0]"),
        ({**HEADSCALE, "openclaw_control_ui": "tailnet"}, "openclaw_control_ui"),
    ],
)
def test_what_cannot_work_is_refused(variables, variable):
    assert [found.variable for found in planned(a=variables).findings.problems] == [variable]


def test_headscales_file_has_a_group_for_the_admins_and_its_tests_apart():
    plan = planned(everywhere=HEADSCALE)
    policy, tests = files(plan)["tailnet-policy.json"], files(plan)["tailnet-tests.json"]
    assert policy["groups"] == {"group:fleet-admins": ["alice@", "bob@example.com"]}
    assert (set(policy), set(tests)) == ({"groups", "tagOwners", "grants", "ssh"}, {"tests", "sshTests"})
    assert "autogroup:admin" not in str(policy)
    assert ("group:fleet-admins", "tag:vps:22") in granted(policy)
    assert warned(plan) == set()


def test_another_server_can_be_declared_to_be_tailscales():
    plan = planned(everywhere={"tailscale_login_server": "https://example.com", "tailscale_control": "tailscale"})
    assert files(plan) == {"tailnet-policy.json": planned().tailnet_policy}


def test_a_fleet_with_no_paths_does_not_get_headscales_default_of_allowing_all():
    alone = HostInput({**HEADSCALE, "openclaw_agents": {"scout": {}}}, True, False)
    assert (
        files(plan_fleet([("a", alone)], need_secrets=False, with_policy=True))["tailnet-policy.json"]["grants"] == []
    )


def test_what_headscale_lacks_is_named():
    plan = planned(
        everywhere={**HEADSCALE, "tailscale_admins": None},
        b={"tailscale_tags": ["B"]},
        c={"tailscale_control": "tailscale"},
        vps={"shared_vps_guests": {"g": PUBLIC_KEY}},
    )
    assert "autogroup:shared" not in str(plan.tailnet_policy)
    assert warned(plan) == {
        *((host, "tailscale_admins") for host in FLEET),
        *(("b", "tailscale_tags"), ("c", "tailscale_control"), ("vps", "shared_vps_guests.g.source")),
    }
