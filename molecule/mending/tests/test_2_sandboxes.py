"""A sandbox keeps room to run. One that has none shows in status, and a run replaces it."""

import json

from harness.fleet import assert_nothing_is_left, container_of, in_sandbox, playbook, sh, site, turn, wait_for

A, B = "gateway-a", "gateway-b"
FORKS = "sh -c 'for n in $(seq 1500); do sleep 1000 >/dev/null 2>&1 & done'"
# Of 1,024 MiB. With more, the kernel would end it and so mend the sandbox.
HOARD = 'import time; held = b"x" * (1005 << 20); open("/dev/shm/held", "w"); time.sleep(3600)'


def test_scratch_space_fills_up_before_memory_does():
    assert "No space left" in turn(A, "clerk", "head -c 1500M /dev/zero > /tmp/fill")
    container = container_of(A, "clerk")
    assert sh(A, f"docker inspect --format '{{{{.HostConfig.Memory}}}}' {container}") == str(2**30)
    assert "42" in turn(A, "clerk", "python3 -c 'print(6 * 7)' | cat")
    assert container_of(A, "clerk") == container


def test_a_sandbox_that_cannot_start_a_process_is_named_and_replaced(tmp_path):
    for host, agent in ((A, "clerk"), (B, "archivist")):
        in_sandbox(host, agent, "true")
    neighbour = container_of(A, "clerk")
    assert "Cannot fork" in in_sandbox(A, "scout", FORKS).stderr
    stuck = {(A, "scout"): container_of(A, "scout"), (B, "archivist"): container_of(B, "archivist")}
    sh(B, f"docker exec --detach {stuck[B, 'archivist']} python3 -c '{HOARD}'")
    wait_for(
        B, f"test -e /proc/$(docker inspect -f '{{{{.State.Pid}}}}' {stuck[B, 'archivist']})/root/dev/shm/held", 60
    )

    run = playbook("playbooks/status.yml", "-e", f"status_json={tmp_path}/status.json", fails=True)
    assert f"{A}: the sandbox of scout cannot start a process: it has used up its 512 processes" in run.text
    assert f"{B}: the sandbox of archivist cannot start a process: its 1024 MiB of memory are full" in run.text
    found = json.loads((tmp_path / "status.json").read_text())["hosts"]
    assert (found[A]["drift"], found[B]["drift"]) == (["sandbox of scout"], ["sandbox of archivist"])

    site()
    for (host, agent), old in stuck.items():
        assert "42" in turn(host, agent, "echo $((6 * 7)) | cat")
        assert container_of(host, agent) != old
    assert container_of(A, "clerk") == neighbour
    sh(A, f"docker exec {neighbour} rm -f /tmp/fill")
    assert_nothing_is_left()
