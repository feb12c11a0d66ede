"""The derived policy grants the fleet's paths alone, and its tests agree with its grants."""

from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._inventory.model import HostInput
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._plan.fleet import plan_fleet

from .support import PUBLIC_KEY

FLEET = {
    "a": {"openclaw_agents": {"scout": {"talks_to": "far@b", "vps": "vps"}}},
    "b": {"openclaw_agents": {"far": {}}, "ufw_ssh_from": "tailnet", "ansible_port": 2222},
    "c": {"openclaw_agents": {"x": {"vps": {"address": "100.64.0.9", "user": "x", "host_key": PUBLIC_KEY}}}},
    "vps": {"tailscale_ssh": True, "shared_vps_guests": {"g": {"public_key": PUBLIC_KEY, "source": "100.64.0.8"}}},
}


def planned(tags=lambda name: ["all", name]):
    hosts = [
        (
            name,
            HostInput(
                {**given, "openclaw_docker": "broker", "tailscale_tags": tags(name)}, name != "vps", name == "vps"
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
    assert list(plan.tailnet_policy["tagOwners"]) == ["tag:a", "tag:all", "tag:b", "tag:c", "tag:vps"]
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
