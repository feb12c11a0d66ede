"""What an agent can do in its sandbox, and what it cannot reach."""

import json
import re

import pytest
from harness.fleet import (
    WORKSPACES,
    ask,
    container_of,
    in_sandbox,
    openclaw_starts,
    playbook,
    say,
    sh,
    succeeds,
    turn,
    wait_for,
    work_together,
)
from harness.planted import holders
from lab import hosts

AGENTS = [("gateway-a", "scout"), ("gateway-b", "archivist")]
NO_FENCE = "nft delete table inet clawfleet"
FENCE = "nft --file /etc/clawfleet/fence.nft"


def bridge_address(host, agent):
    return json.loads(sh(host, f"docker network inspect clawfleet-{agent}"))[0]["IPAM"]["Config"][0]["Gateway"]


def interface(host, agent):
    options = json.loads(sh(host, f"docker network inspect clawfleet-{agent}"))[0]["Options"]
    return options["com.docker.network.bridge.name"]


def dial(address, port):
    return f"timeout 2 bash -c '</dev/tcp/{address}/{port}'"


def reaches(host, agent, address, port):
    return in_sandbox(host, agent, dial(address, port)).returncode == 0


def test_agents_on_two_gateways_work_on_one_file():
    first, second = work_together("first.txt")
    assert "written by lab-gateway-a-scout" in first
    assert "written by lab-gateway-a-scout" in second
    assert sh("vps", "tail -n1 /workspace/first.txt") == "added to by lab-gateway-b-archivist"


def test_a_run_after_turns_changes_nothing_in_few_module_calls_and_shows_no_secret():
    run = playbook("site.yml", "-vvv", "--diff")
    assert run.quiet, run
    assert "lab-planted" not in run.output
    assert run.module_calls == dict.fromkeys(hosts.ADDRESSES, 2)


def test_such_a_run_starts_no_openclaw_process():
    gateways = ["gateway-a", "gateway-b"]
    assert openclaw_starts(gateways, lambda: (playbook("site.yml"), sh("gateway-b", "openclaw --version"))) == [
        "gateway-b"
    ]


@pytest.mark.parametrize(("host", "agent", "memory"), [(*AGENTS[0], 1536), (*AGENTS[1], 1024)])
def test_the_sandbox_is_hardened(host, agent, memory):
    status = in_sandbox(host, agent, "cat /proc/self/status; id -u").stdout
    assert re.search(r"CapBnd:\s+0{16}\n", status)
    assert re.search(r"NoNewPrivs:\s+1\n", status)
    assert status.split()[-1] == sh(host, "id -u openclaw") != "0"
    assert re.search(r"^\S+ / \S+ ro,", in_sandbox(host, agent, "cat /proc/mounts").stdout, re.M)
    limits = json.loads(sh(host, f"docker inspect {container_of(host, agent)}"))[0]["HostConfig"]
    assert (limits["Memory"], limits["NanoCpus"], limits["PidsLimit"]) == (memory * 2**20, 10**9, 512)


def test_extra_packages_are_one_agents_own():
    assert in_sandbox("gateway-a", "scout", "tree --version").returncode == 0
    assert in_sandbox("gateway-a", "clerk", "tree --version").returncode == 127


@pytest.mark.parametrize(("host", "agent", "ssh_port"), [(*AGENTS[0], 22), (*AGENTS[1], 2222)])
def test_a_sandbox_reaches_its_bridge_and_nothing_else(host, agent, ssh_port):
    own, vps = bridge_address(host, agent), sh("vps", "tailscale ip -4")
    assert reaches(host, agent, own, 22022)
    closed = [(own, ssh_port), (hosts.ADDRESSES[host], ssh_port), (vps, 22022), (vps, 22), ("192.0.2.1", 80)]
    for address, port in closed:
        assert succeeds(host, dial(address, port)), f"nothing listens on {address}:{port}, so the next line is no test"
        assert not reaches(host, agent, address, port), (address, port)


def test_neighbours_cannot_use_each_others_bridges():
    scout, clerk = bridge_address("gateway-a", "scout"), bridge_address("gateway-a", "clerk")
    assert '"ok":true' in in_sandbox("gateway-a", "clerk", f"curl -sm5 http://{clerk}:18789/healthz").stdout
    assert reaches("gateway-a", "scout", scout, 22022)
    assert not reaches("gateway-a", "clerk", scout, 22022)
    assert not reaches("gateway-a", "scout", clerk, 18789)
    assert not reaches("gateway-a", "scout", scout, 18789)


def test_the_fence_holds_without_ufw_and_is_what_holds():
    own = bridge_address("gateway-a", "scout")
    try:
        sh("gateway-a", "ufw disable")
        assert not reaches("gateway-a", "scout", own, 22)
        sh("gateway-a", NO_FENCE)
        assert reaches("gateway-a", "scout", own, 22)
        sh("gateway-a", "ufw --force enable")
        assert not reaches("gateway-a", "scout", own, 22)
    finally:
        sh("gateway-a", f"{FENCE}; ufw --force enable")


def test_the_fence_keeps_out_the_tailnet_when_docker_does_not():
    """As if Docker's rules were gone: the sandbox gets a route, and all forwarding is accepted and masqueraded."""
    own, vps = bridge_address("gateway-a", "scout"), sh("vps", "tailscale ip -4")
    pid = sh("gateway-a", f"docker inspect --format '{{{{.State.Pid}}}}' {container_of('gateway-a', 'scout')}")
    opening = (
        "iptables -{0} FORWARD -j ACCEPT; iptables -t nat -{0} POSTROUTING -o tailscale0 -j MASQUERADE; "
        f"nsenter -t {pid} -n ip route {{1}} {vps} via {own}"
    )
    try:
        sh("gateway-a", opening.format("I", "add"))
        assert not reaches("gateway-a", "scout", vps, 22022)
        sh("gateway-a", NO_FENCE)
        assert reaches("gateway-a", "scout", vps, 22022)
    finally:
        sh("gateway-a", f"{FENCE}; {opening.format('D', 'del')}")


def test_another_service_on_a_bridges_port_is_not_let_through():
    own, unit = bridge_address("gateway-a", "scout"), "socat-bridge-scout-vps"
    try:
        sh(
            "gateway-a",
            f"systemctl stop {unit}; systemd-run --unit=squatter socat TCP-LISTEN:22022,fork,reuseaddr PIPE",
        )
        wait_for("gateway-a", dial(own, 22022))
        assert not reaches("gateway-a", "scout", own, 22022)
        sh("gateway-a", NO_FENCE)
        assert reaches("gateway-a", "scout", own, 22022)
    finally:
        sh("gateway-a", f"{FENCE}; systemctl stop squatter; systemctl start {unit}")


def test_dns_is_no_way_out():
    """Docker 20.10, as on gateway-b, passes an internal network's queries to a resolver on the host's loopback."""
    host, lookup = "gateway-b", "timeout 3 getent hosts {}.invalid"
    resolvers = sh(host, "cat /etc/resolv.conf")
    try:
        sh(host, "echo nameserver 127.0.0.1 > /etc/resolv.conf; docker ps -aq | xargs -r docker rm --force")
        sh(host, "systemd-run --unit=resolver socat -u UDP-RECV:53,bind=127.0.0.1 CREATE:/run/queries")
        in_sandbox(host, "archivist", lookup.format("fromsandbox"))
        plain = "docker run --rm --network clawfleet-archivist $(docker images -q clawfleet-sandbox)"
        succeeds(host, f"{plain} {lookup.format('control')}")
        queries = sh(host, "cat /run/queries")
    finally:
        hosts.run(host, "cat > /etc/resolv.conf; systemctl stop resolver", stdin=resolvers + "\n")
    assert "control" in queries
    assert "fromsandbox" not in queries


def test_a_bridge_is_unprivileged_and_tied_to_its_interface():
    wait_for("gateway-a", "ss -Hltn 'sport = :22022' | grep -q .")
    listening = sh("gateway-a", "ss -Hltn 'sport = :22022'").split()[3]
    assert listening == f"{bridge_address('gateway-a', 'scout')}%{interface('gateway-a', 'scout')}:22022"
    status = sh("gateway-a", "cat /proc/$(systemctl show --value -p MainPID socat-bridge-scout-vps)/status")
    assert not re.search(r"Uid:\s+0\s", status)
    assert re.search(r"CapBnd:\s+0{16}\n", status)


def test_openclaws_own_tool_reaches_no_other_agent():
    call = {"sessionKey": "agent:scout:main", "message": "hello", "timeoutSeconds": 30}
    answer = say("gateway-a", "main", f"CALL sessions_send {json.dumps(call)}")
    assert "forbidden" in answer, answer


def test_declared_paths_work_and_others_do_not():
    assert "I AM scout" in ask("gateway-a", "main", "scout", "WHO ARE YOU")
    assert "I AM main-front" in ask("gateway-a", "scout", "main", "WHO ARE YOU")
    assert "I AM archivist" in ask("gateway-a", "scout", "archivist@gateway-b", "WHO ARE YOU")
    assert "you can message only" in ask("gateway-a", "scout", "clerk", "WHO ARE YOU")


def test_the_workspace_tells_the_agent_what_it_has():
    assert "`ssh vps COMMAND`" in in_sandbox("gateway-a", "scout", "cat /workspace/AGENTS.md").stdout
    clerks = sh("gateway-a", f"cat {WORKSPACES}/clerk/AGENTS.md")
    assert "ssh vps" not in clerks
    assert f"http://{bridge_address('gateway-a', 'clerk')}:18789" in clerks
    assert "You are Scout" in sh("gateway-a", f"cat {WORKSPACES}/scout/SOUL.md")


@pytest.mark.parametrize(("host", "agent"), AGENTS)
def test_secrets_are_in_one_file_only(host, agent):
    places = "/etc /usr/local /var/lib/clawfleet /var/log /home/openclaw/workspaces /home/openclaw/.openclaw/*.json"
    assert holders(host, "lab-planted", places) == {"/home/openclaw/.openclaw/clawfleet-secrets.json"}
    seen = sh(host, "cat /proc/[0-9]*/{cmdline,environ} 2>/dev/null; journalctl -q; docker inspect $(docker ps -q)")
    assert "lab-planted" not in seen + turn(host, agent, "env")
