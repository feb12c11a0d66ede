"""Whether a sandbox can start a process, by the counters of both kinds of cgroup."""

from __future__ import annotations

from unittest.mock import Mock

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._backends import sandbox_container
from ansible_collections.clawfleet.sandbox.plugins.module_utils._sandbox import room
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Host

MIB = 2**20
FORKS, FULL = "it has used up its 512 processes", "its 1024 MiB of memory are full"


def container(*, paused=False, **limits):
    return {
        "Id": "c",
        "Name": "/clawfleet-c",
        "Config": {"Labels": {"openclaw.sessionKey": "agent:scout"}},
        "State": {"Running": True, "Paused": paused, "Pid": 7},
        "HostConfig": {"PidsLimit": 512, "Memory": 1024 * MIB, "MemorySwap": 1024 * MIB, **limits},
    }


@pytest.fixture(params=["v1", "v2"])
def use(request, tmp_path, monkeypatch):
    monkeypatch.setattr(room, "CGROUPS", str(tmp_path))
    monkeypatch.setattr(room, "PROCESSES", str(tmp_path))
    monkeypatch.setattr(room, "LASTING_SECONDS", 0)

    def write(processes=2, tmpfs=0, cache=0):
        tmpfs, cache = tmpfs * MIB, cache * MIB
        files = {
            "v1": {
                "7/cgroup": "8:pids:/docker/c\n4:memory:/docker/c\n0::/docker/c\n",
                "pids/docker/c/pids.current": f"{processes}\n",
                "memory/docker/c/memory.stat": f"total_cache {tmpfs + cache}\ntotal_rss 159744\ntotal_shmem {tmpfs}\n",
            },
            "v2": {
                "7/cgroup": "0::/system.slice/docker-c.scope\n",
                "system.slice/docker-c.scope/pids.current": f"{processes}\n",
                "system.slice/docker-c.scope/memory.current": f"{tmpfs + cache + 159744}\n",
                "system.slice/docker-c.scope/memory.stat": f"anon 159744\nshmem {tmpfs}\ninactive_file {cache}\n",
            },
        }[request.param]
        for name, text in {**files, "meminfo": "SwapFree:        1000 kB\n"}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    return write


@pytest.mark.parametrize(
    ("used", "made", "obstacle"),
    [
        ({}, {}, None),
        ({"processes": 511}, {}, FORKS),
        ({"processes": 480}, {}, None),
        ({"processes": 2}, {"PidsLimit": 8}, None),
        ({"tmpfs": 1020}, {}, FULL),
        ({"tmpfs": 900}, {}, None),
        ({"cache": 1023}, {}, None),
        ({"tmpfs": 1020}, {"MemorySwap": 2048 * MIB}, None),
        ({"tmpfs": 1020, "processes": 600}, {"PidsLimit": None, "Memory": 0}, None),
        ({}, {"paused": True}, "it is paused"),
    ],
)
def test_obstacles(use, used, made, obstacle):
    use(**used)
    assert room.stuck([container(**made)]).get("c") == obstacle


def test_a_limit_that_is_touched_for_a_moment_is_none(monkeypatch):
    seen = iter([FORKS, FORKS, None])
    monkeypatch.setattr(room, "obstacle", lambda _: next(seen))
    assert room.stuck([container()]) == {}


@pytest.mark.parametrize(("read_only", "fails", "stops"), [(True, False, 0), (False, False, 1), (False, True, 1)])
def test_one_with_installs_is_stopped_and_removed_only_if_that_fails(read_only, fails, stops):
    engine = Mock(["stop"], **{"stop.side_effect": OSError if fails else None})
    revived = sandbox_container.revived(Host(), engine, container(ReadonlyRootfs=read_only), FORKS)
    assert (revived, engine.stop.call_count) == (not (read_only or fails), stops)
