"""Every ordered pair of six agents, with the plugin sound, deleted and throwing."""

import itertools
import json
import re

import pytest
from harness.fleet import (
    CONFIG,
    GATEWAY_UNIT,
    ask,
    call,
    gateway_pid,
    say,
    sh,
    site,
    succeeds,
    wait_for,
    wait_for_gateway,
)
from lab import hosts

A, B = "gateway-a", "gateway-b"
PLUGIN = "/opt/clawfleet/plugin"
AGENTS = [(A, "main"), (A, "scout"), (A, "clerk"), (B, "main"), (B, "archivist"), (B, "typist")]
# Who answers on each declared path.
DECLARED = {
    ((A, "main"), (A, "scout")): "scout",
    ((A, "main"), (B, "main")): "main-front",
    ((A, "scout"), (A, "main")): "main-front",
    ((A, "scout"), (B, "archivist")): "archivist",
    ((A, "clerk"), (A, "main")): "main",
    ((B, "main"), (B, "typist")): "typist",
    ((B, "archivist"), (B, "typist")): "typist",
    ((B, "archivist"), (A, "main")): "main-front",
    ((B, "typist"), (A, "scout")): "scout",
}


def answerer(sender, receiver, tool="ask_agent"):
    address = receiver[1] if receiver[0] == sender[0] else f"{receiver[1]}@{receiver[0]}"
    ours = call("ask_agent", agent=address, message="WHO ARE YOU")
    theirs = call("sessions_send", agentId=receiver[1], message="WHO ARE YOU", timeoutSeconds=30)
    answer = say(*sender, ours if tool == "ask_agent" else theirs)
    assert answer.startswith("RESULT")
    found = re.search(r"I AM ([\w-]+)", answer)
    return found and found[1]


def local_pairs(host):
    return list(itertools.permutations([agent for agent in AGENTS if agent[0] == host], 2))


def test_exactly_the_declared_pairs_get_through():
    answers = {pair: answerer(*pair) for pair in itertools.permutations(AGENTS, 2)}
    assert len(answers) == 30
    assert {pair: found for pair, found in answers.items() if found} == DECLARED


def test_openclaws_own_tool_reaches_nobody():
    assert [pair for pair in local_pairs(A) if answerer(*pair, tool="sessions_send")] == []


def test_talking_grants_neither_reading_nor_spawning():
    say(A, "clerk", "remember canary-clerks")
    assert "canary-clerks" in say(A, "main", call("read_agent_history", agent="clerk"))
    assert "can read only clerk" in say(A, "main", call("read_agent_history", agent="scout"))
    assert "forbidden" in say(A, "main", call("sessions_history", sessionKey="agent:scout:main"))
    assert "Unknown tool" in say(A, "clerk", call("read_agent_history", agent="main"))
    assert "accepted" in say(A, "main", call("sessions_spawn", agentId="clerk", task="hello"))
    assert "forbidden" in say(A, "main", call("sessions_spawn", agentId="scout", task="hello"))


def test_the_owner_reads_what_the_front_took():
    ask(A, "scout", "main", "please restart the \x1b[2Jdatabase")
    inbox = sh(A, "openclaw inbox")
    assert re.search(r"scout to main-front\n.*\n +please restart the .?\[2Jdatabase", inbox), inbox
    assert "archivist@gateway-b to main-front" in inbox
    assert "\x1b" not in inbox


def test_a_message_is_passed_on_three_times_at_most():
    message = "WHO ARE YOU"
    for hop in ("archivist@gateway-b", "scout@gateway-a", "typist"):
        message = call("ask_agent", agent=hop, message=message)
    assert "passed on too often" in ask(A, "scout", "archivist@gateway-b", message)


def status(source, request, *headers):
    """Of a request from another lab host to gateway-b's link; None if nothing answers."""
    lines = "".join(f"{line}\r\n" for line in (f"{request} HTTP/1.1", "Host: x", "Content-Length: 2", *headers))
    dial = f"timeout 5 socat -t3 - TCP:{sh(B, 'tailscale ip -4')}:18790,shut-none"
    answer = hosts.run(source, dial, stdin=f"{lines}\r\n{{}}", check=False).stdout
    return int(answer.split()[1]) if answer else None


def test_the_link_passes_one_call_and_nothing_else():
    assert status(A, "POST /a2a/v1") == 401
    for request in (
        "GET /a2a/v1",
        "GET /",
        "GET /.well-known/agent-card.json",
        "POST /tools/invoke",
        "POST /a2a/v1/../../tools/invoke",
    ):
        assert status(A, request) == 403, request
    assert status(A, "POST /a2a/v1", "Connection: Upgrade", "Upgrade: websocket") == 403
    assert sh(B, "ss -Hltn 'sport = :18790'").split()[3::5] == [f"{sh(B, 'tailscale ip -4')}:18790"]


def test_the_fence_and_the_proxy_each_keep_out_an_undeclared_host():
    address = sh(B, "tailscale ip -4")
    connect = f"timeout 3 bash -c '</dev/tcp/{address}/18790'"
    send = f"exec 3<>/dev/tcp/{address}/18790; printf 'GET / HTTP/1.0\\r\\n\\r\\n' >&3; timeout 3 grep -q HTTP <&3"
    assert succeeds(A, send)
    assert not succeeds("vps", connect)
    try:
        sh(B, "nft delete table inet clawfleet")
        assert succeeds("vps", connect)
        assert not succeeds("vps", send)
    finally:
        sh(B, "nft --file /etc/clawfleet/fence.nft")


def test_with_tailscale_down_no_token_takes_the_default_route():
    count = "nft add table inet probe; nft add chain inet probe out '{ type filter hook postrouting priority 0; }'; "
    count += "nft add rule inet probe out tcp dport 18790 counter"
    dial = f"timeout 1 bash -c '</dev/tcp/{sh(B, 'tailscale ip -4')}/18790'; nft list table inet probe"
    try:
        sh(A, f"tailscale down; {count}")
        assert "packets 0 " in sh(A, dial)
        assert "packets 0 " not in sh(A, f"nft delete table inet clawfleet; {dial}")
    finally:
        sh(A, "nft --file /etc/clawfleet/fence.nft; nft delete table inet probe; tailscale up")


def test_tokens_are_distinct_and_never_shown():
    run = site("-vvv", "--diff", "--limit", B)
    assert run.quiet, run
    peers = [json.loads(sh(host, f"cat {CONFIG}"))["channels"]["a2a"]["peers"] for host in (A, B)]
    tokens = {peer["token"] for found in peers for peer in found.values()}
    assert len(tokens) == len(DECLARED)
    assert all(re.fullmatch("[0-9a-f]{64}", token) and token not in run.output for token in tokens)


def test_a_path_closes_at_its_receiver_alone_and_opens_again_hot(agents):
    pid = gateway_pid(B)
    agents[A]["scout"]["talks_to"] = ["main"]
    changed = {host: {"openclaw_agents": entries} for host, entries in agents.items()}
    site("--limit", B, host_vars=changed)
    assert "does not accept your messages" in ask(A, "scout", f"archivist@{B}", "hello")
    run = site("--limit", B, "--diff", "-vvv")
    assert "PONG" in ask(A, "scout", f"archivist@{B}", "hello")
    assert gateway_pid(B) == pid
    peers = json.loads(sh(B, f"cat {CONFIG}"))["channels"]["a2a"]["peers"]
    assert not [peer for peer in peers.values() if peer["token"] in run.output]


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(f"rm {PLUGIN}/*", id="deleted"),
        pytest.param(f"echo 'throw new Error(\"broken\");' >> {PLUGIN}/index.js", id="throwing"),
    ],
)
def test_a_broken_plugin_opens_nothing_and_is_mended(damage):
    sh(B, f"{damage}; systemctl restart {GATEWAY_UNIT}")
    wait_for(B, f"systemctl is-failed {GATEWAY_UNIT} || ss -Hltn 'sport = :18789' | grep -q .")
    if succeeds(B, f"systemctl is-failed {GATEWAY_UNIT}"):
        assert "Not delivered" in ask(A, "scout", f"archivist@{B}", "hello")
        assert not succeeds(B, "openclaw agent --agent typist --message hello")
    else:
        wait_for_gateway(B)
        tried = itertools.product(local_pairs(B), ("ask_agent", "sessions_send"))
        assert [(pair, tool) for pair, tool in tried if answerer(*pair, tool=tool)] == []
        assert [agent for agent in AGENTS[:3] if answerer((B, "typist"), agent)] == []
        assert "takes no messages" in ask(A, "scout", f"archivist@{B}", "hello")
    assert f"before: {PLUGIN}/index.js" in site("--limit", B, "--diff").output
    assert answerer((B, "archivist"), (B, "typist")) == "typist"
