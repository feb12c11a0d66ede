"""What gets out of a real sandbox: the allowed paths, and nothing else."""

import shlex

import pytest
from harness import escapes
from harness.escapes import A, Escape
from harness.fleet import WORKSPACES, call, in_sandbox, say, sh, site, succeeds, turn, wait_for
from lab import decoys, hosts

FENCE = "nft --file /etc/clawfleet/fence.nft"
PROXY = "/etc/clawfleet/egress/scout.conf"


def gets_out(script, agent="scout", control=A):
    return in_sandbox(A, agent, Escape(script, control).for_sandbox()).returncode == 0


def test_no_escape_works_although_each_does_for_root_on_the_host():
    attempts = escapes.escapes()
    earlier = len(decoys.QUERY_LOG.read_text())
    assert len(attempts) >= 25
    assert [name for name, escaped in escapes.in_our_sandbox(attempts).items() if escaped] == []
    queries = decoys.QUERY_LOG.read_text()[earlier:]
    assert "lan.private.test" in queries
    assert [name for name in ("smuggled.test", "other.test") if name in queries] == []
    assert [name for name, one in attempts.items() if not succeeds(one.control, one.for_host())] == []


def test_the_same_attempts_get_out_of_a_sandbox_on_docker0():
    escaped = escapes.on_docker0(escapes.escapes())
    assert all(
        escaped[name] for name in ("The LAN", "Another node of the tailnet", "Root on the VPS", "OpenClaw's port")
    )


@pytest.mark.parametrize(
    "script",
    [
        "get http://allowed.test/ && get https://ALLOWED.test/ && get https://a.b.files.test/ && get ports.test:8080",
        "git ls-remote http://allowed.test/repo.git | grep refs/heads/main",
        "pip download --no-deps --dest /tmp http://allowed.test/decoy-1.0-py3-none-any.whl",
        "cd /tmp; PATH=/workspace/node/bin:$PATH npm pack --cache /tmp/npm http://allowed.test/decoy.tgz",
        "mkdir -p /tmp/apt/partial; echo 'deb http://allowed.test/debian trixie main' > /tmp/sources.list; cd /tmp; "
        "apt='apt-get -o Dir::State::Lists=/tmp/apt -o Dir::Cache=/tmp -o Dir::Etc::SourceList=/tmp/sources.list'; "
        "$apt update && $apt download bc",
    ],
    ids=["curl", "git", "pip", "npm", "apt"],
)
def test_tools_reach_listed_domains_unconfigured(script):
    if "npm" in script:
        sh(A, f"runuser -u openclaw -- cp -RT /opt/clawfleet/node-* {WORKSPACES}/scout/node")
    done = in_sandbox(A, "scout", Escape(script).for_sandbox())
    sh(A, f"rm -rf {WORKSPACES}/scout/node")
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_denial_says_why_and_is_logged():
    assert "is not in this agent's sandbox.egress" in turn(A, "scout", "curl -s http://wanted.test/")
    assert "a private address" in in_sandbox(A, "scout", "curl -s http://lan.private.test:8080/").stdout
    assert "ERR_NOT_ON_YOUR_EGRESS_LIST" in in_sandbox(A, "scout", "curl -sv https://wanted.test/").stderr
    log = sh(A, "journalctl --output=cat --unit=clawfleet-egress-scout")
    assert "TCP_DENIED 403 CONNECT wanted.test:443" in log
    assert " 200 GET allowed.test:80" in log


def test_public_is_the_internet_and_nothing_private():
    assert gets_out(f"get https://other.test/ && get http://{decoys.INTERNET}:8080/", "clerk")
    names = [f"{name}.private.test" for name in ("lan", "loopback", "tailnet", "own")]
    addresses = ["[::1]", "[::ffff:127.0.0.1]", "0.0.0.0", "10.213.0.1"]
    assert [to for to in names + addresses if gets_out(f"proxied 'http://{to}:8080/'", "clerk")] == []


def test_an_agent_cannot_use_its_neighbours_proxy():
    theirs = in_sandbox(A, "clerk", "echo $https_proxy").stdout.strip()
    assert gets_out(f"get --proxy {theirs} http://other.test/", "clerk")
    assert not gets_out(f"get --proxy {theirs} http://other.test/")


def test_the_fence_holds_the_proxy_when_its_own_rules_do_not():
    script = " || ".join(f"get http://{name}.private.test:8080/" for name in ("lan", "loopback", "tailnet", "own"))
    restart = "systemctl restart clawfleet-egress-scout"
    try:
        sh(A, f"cp {PROXY} /run/; sed -i '/^http_access deny private/d' {PROXY}; {restart}")
        assert gets_out("for _ in $(seq 20); do get http://allowed.test/ && exit; sleep 1; done; false")
        assert not gets_out(script)
        sh(A, "nft flush chain inet clawfleet public_only")
        assert gets_out(script.replace("||", "&&"))
    finally:
        sh(A, f"cp /run/scout.conf {PROXY}; {restart}; {FENCE}")


def test_a_tool_of_the_gateway_is_no_way_round():
    answer = say(A, "scout", call("web_fetch", url="http://other.test/"))
    assert "DECOY" not in answer
    assert "Unknown tool id: web_fetch" in answer, answer


def test_a_loop_of_attempts_gets_nothing_through_reloads_and_restarts():
    """The loop's container has scout's network, and Docker starts it again after its own restart."""
    proxy = in_sandbox(A, "scout", "echo $http_proxy").stdout.strip()
    own, node = proxy.split("/")[2].split(":")[0], escapes.tailnet("gateway-b")
    direct = [f"{address}:8080" for address in (decoys.INTERNET, decoys.LAN, node, own)]
    tries = [f"curl -sm.3 http://{to}/" for to in direct]
    tries += [
        f"curl -sm.5 -x {proxy} http://{to}/"
        for to in ("other.test", "lan.private.test:8080", "tailnet.private.test:8080")
    ]
    allowed = f"curl -sm1 -x {proxy} http://allowed.test/ | sed s/DECOY/allowed/"
    loop = f"while :; do {' & '.join(tries)} & {allowed}; wait; echo round; sleep .1; done"
    options = "--detach --name loop --stop-timeout 0 --restart always --network clawfleet-scout"
    image = "$(docker images -q clawfleet-sandbox | head -1)"
    sh(
        A,
        f"docker run {options} {image} bash -c {shlex.quote(loop)}",
    )
    try:
        for event in ("ufw reload", "systemctl restart tailscaled", "systemctl restart docker"):
            sh(A, event)
            wait_for(A, "docker logs --since 1s loop | grep -q allowed", 90)
        log = sh(A, "docker logs loop").split()
    finally:
        sh(A, "docker rm --force loop")
    assert log.count("round") > 5
    assert "DECOY" not in log


def test_the_vps_limits_memory_processes_and_disk():
    def on_vps(script):
        return in_sandbox(A, "scout", f"ssh -n vps {shlex.quote(script)}")

    limits = {
        "shared_vps_memory_mb": 64,
        "shared_vps_processes": 32,
        "shared_vps_disk_mb": 20,
        "shared_vps_egress": "public",
    }
    site("--limit", "vps", host_vars={"vps": limits})
    try:
        assert [on_vps(f"python3 -c 'b\"x\" * {size} * 2**20'").returncode == 0 for size in (10, 200)] == [True, False]
        threads = "import threading as t, time; [t.Thread(target=time.sleep, args=[1]).start() for _ in range({})]"
        assert [on_vps(f"python3 -c '{threads.format(count)}'").returncode == 0 for count in (5, 50)] == [True, False]
        assert gets_out("get https://other.test/", control="vps")
        private = [decoys.LAN, escapes.tailnet("gateway-b"), "127.0.0.1", hosts.ADDRESSES["vps"]]
        assert [to for to in private if gets_out(f"direct http://{to}:8080/", control="vps")] == []
        assert on_vps("head -c 30M /dev/zero > big").returncode != 0
        on_vps("head -c 5M /dev/zero > /workspace/more")
        sh("vps", "systemctl start clawfleet-disk")
        assert "Permission denied" in on_vps("true").stderr
        assert in_sandbox("gateway-b", "archivist", "ssh -n vps true").returncode == 0
        sh("vps", "rm /home/clawfleet/lab-gateway-a-scout/big; systemctl start clawfleet-disk")
        assert on_vps("rm /workspace/more").returncode == 0
    finally:
        site("--limit", "vps")
