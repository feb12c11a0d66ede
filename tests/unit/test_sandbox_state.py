"""Which containers are stale."""

from __future__ import annotations

from unittest.mock import Mock

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._backends import sandbox_container
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.agent_entries import merge_patch
from ansible_collections.clawfleet.sandbox.plugins.module_utils._sandbox.state import SHARED, agent_of, differences
from ansible_collections.clawfleet.sandbox.plugins.modules import sandbox_container as module

from .support import nested

WANTED = {"fingerprint": "f1", "network": "ours", "user": "1234:1234", "memory": 2**30, "cpus": 0.07, "pids": 512}
CONTAINER = {
    "Image": "sha256:1",
    "Config": {"Env": ["CLAWFLEET_SANDBOX=f1"], "User": "1234:1234"},
    "HostConfig": {"Memory": 2**30, "NanoCpus": 70_000_000, "PidsLimit": 512},
    "NetworkSettings": {"Networks": {"ours": {"NetworkID": "n1"}}},
}


@pytest.mark.parametrize(
    ("path", "value", "found"),
    [
        ("State", "exited", []),
        ("NetworkSettings.Networks.ours.NetworkID", "", []),
        ("NetworkSettings.Networks.ours.NetworkID", "n0", ["network"]),
        ("NetworkSettings.Networks.ours", None, ["network"]),
        ("NetworkSettings.Networks.bridge", {"NetworkID": "n2"}, ["network"]),
        ("Image", "sha256:0", ["image"]),
        ("Config.Env", ["CLAWFLEET_SANDBOX=f10"], ["settings"]),
        ("Config.User", "0:0", ["user"]),
        ("HostConfig.Memory", 0, ["memory limit"]),
        ("HostConfig.NanoCpus", 0, ["CPU limit"]),
        ("HostConfig.PidsLimit", -1, ["process limit"]),
    ],
)
def test_differences(path: str, value: object, found: list[str]) -> None:
    assert differences(merge_patch(CONTAINER, nested(path, value)), WANTED, "sha256:1", "n1") == found


@pytest.mark.parametrize(("kernel_can", "removed"), [(True, ["sandbox of scout"]), (False, [])])
def test_a_dropped_memory_limit_is_stale_only_if_the_kernel_could_keep_it(run_module, monkeypatch, kernel_can, removed):
    own = {"Id": "c", "Name": "/c", "State": {"Running": False, "Paused": False}}
    own |= {"Config": {"Labels": {"openclaw.sessionKey": "agent:scout"}}}
    container = merge_patch(CONTAINER, {**own, "HostConfig": {"Memory": 0, "ReadonlyRootfs": True}})
    engine = Mock(**{"networks.return_value": [{"Name": "ours", "Id": "n1"}]})
    monkeypatch.setattr(sandbox_container, "connect", lambda *_args, **_options: engine)
    monkeypatch.setattr(sandbox_container, "our_containers", lambda _engine: [container])
    monkeypatch.setattr(sandbox_container, "can_limit_memory", lambda: kernel_can)
    assert run_module(module, check=True, name="scout", network="ours", memory=2**30, user="-")["changes"] == removed


def test_what_is_not_asked_for_is_not_compared() -> None:
    assert differences(CONTAINER, dict.fromkeys(WANTED) | {"network": "ours"}, "sha256:1", "n1") == []


@pytest.mark.parametrize(("key", "agent"), [("agent:scout", "scout"), ("agent:a:discord:1", "a"), ("shared", SHARED)])
def test_agent_of(key: str, agent: str) -> None:
    assert agent_of({"Config": {"Labels": {"openclaw.sessionKey": key}}}) == agent
