"""The lab's own code on a machine with cgroup v2 and AppArmor, as a new Debian has. The gateway plays that machine."""

import subprocess
from pathlib import Path

import pytest
from harness.fleet import sh
from harness.machine import GATEWAY
from lab import hosts, rootfs, ssh
from lab.settings import CACHE, NAME, ROUTER, SOURCE, STATE

HOST = "spare-1"
LAB = "PYTHONPATH=/root python3 -m lab"
# `up` would fill the cache from the internet. The mirror of the lab outside stands in.
UP = f"""
from lab import engine, network, settings, ssh
from lab.daemon import Daemon

settings.STATE.mkdir()
network.create()
engine.start()
ssh.configure()
Daemon("mirror", ("socat", "TCP-LISTEN:80,bind={ROUTER},fork", "UNIX:/run/mirror"), lambda: True).start()
"""
DOCKER = """set -e
apt-get update --quiet
DEBIAN_FRONTEND=noninteractive apt-get install --yes --quiet apparmor docker.io docker-cli
libraries=$(ldd /usr/bin/{cat,sleep} | grep -o '/lib\\S*' | sort -u)
tar --create --dereference /usr/bin/{cat,sleep} $libraries | docker import - tiny
docker network create --internal inner
"""


def send(path, folder):
    with subprocess.Popen(["tar", "--create", "--directory", path.parent, path.name], stdout=subprocess.PIPE) as tar:
        unpack = f"mkdir -p {folder}; tar --extract --directory {folder}"
        subprocess.run([*ssh.shared(GATEWAY), unpack], stdin=tar.stdout, check=True)


def in_host(script):
    return hosts.run(GATEWAY, f"{LAB} shell {HOST} bash -s", stdin=script, timeout=900).stdout.strip()


@pytest.fixture(scope="module", autouse=True)
def _lab():
    send(SOURCE, Path("/root"))
    send(rootfs.archive("trixie"), CACHE)
    sh(GATEWAY, f"systemd-run --collect --unit=mirror socat UNIX-LISTEN:/run/mirror,fork TCP:{ROUTER}:80")
    hosts.run(GATEWAY, "PYTHONPATH=/root python3 -", stdin=UP)
    hosts.run(GATEWAY, f"{LAB} start {HOST}", timeout=900)


def test_a_host_boots_and_its_systemd_sets_limits():
    assert sh(GATEWAY, f"ssh -F {ssh.CONFIG} {HOST} systemctl is-system-running") == "running"
    own_limit = "sh -c 'cat /sys/fs/cgroup/system.slice/limited.service/memory.max'"
    assert in_host(f"systemd-run --quiet --pipe --unit=limited --property=MemoryMax=64M {own_limit}") == str(64 << 20)


def test_docker_runs_in_it_and_sets_limits():
    in_host(DOCKER)
    run = "docker run --rm --init --network inner --memory 64m --pids-limit 20 --cpus 0.5 tiny"
    limits = in_host(f"{run} cat /sys/fs/cgroup/{{memory,pids,cpu}}.max")
    assert limits.splitlines() == [str(64 << 20), "20", "50000 100000"]


def test_down_leaves_nothing_of_a_host_with_a_paused_container():
    in_host("docker pause $(docker run --detach tiny sleep 86399)")
    traces = f"ls -d /sys/fs/cgroup/{NAME} /run/netns/{NAME} {STATE}; pgrep --full --exact 'sleep 86399'; true"
    assert len(sh(GATEWAY, traces).split()) == 4
    sh(GATEWAY, f"{LAB} down")
    assert sh(GATEWAY, traces) == ""
