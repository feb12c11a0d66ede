"""A browser that reaches its agent's domains, and nothing else."""

import json

import pytest
from harness.escapes import Escape
from harness.fleet import CONFIG, call, in_sandbox, playbook, say, sh, succeeds, wait_for_gateway
from harness.workshop import B, agents, container, gateway_escapes, site, succeeds_in, verify
from lab import decoys, hosts

NETWORK = "clawfleet-archivist.browser"


def browse(action, **arguments):
    return say(B, "archivist", call("browser", action=action, **arguments))


def browser():
    return container("archivist", browser=True)


def test_a_turn_opens_an_allowed_page_and_returns_its_text():
    opened = browse("open", url="http://allowed.test/page.html")
    assert "targetId" in opened, opened
    assert "drawn by a script" in browse("text")


def test_other_pages_fail_and_their_names_are_not_even_looked_up():
    earlier = len(decoys.QUERY_LOG.read_text())
    refused = browse("open", url="http://unlisted.test/")
    assert "blocked" in refused, refused
    # OpenClaw's list has no ports, so this one is the proxy's to refuse.
    browse("navigate", url="http://allowed.test:8080/")
    assert "is not in this agent's sandbox.egress" in browse("text")
    assert "DECOY" not in browse("navigate", url="http://allowed.test/away.html") + browse("text")
    browse("open", url="http://allowed.test/framed.html")
    log = sh(B, "journalctl --output=cat --unit=clawfleet-egress-archivist")
    assert [to for to in ("pictured.test:80", "127.0.0.1:9223") if f"TCP_DENIED 403 GET {to}" not in log] == []
    queries = decoys.QUERY_LOG.read_text()[earlier:]
    assert "allowed.test" in queries
    assert [name for name in ("unlisted.test", "lured.test", "pictured.test") if name in queries] == []


def test_it_cannot_use_the_hosts_browser():
    assert "disabled by sandbox policy" in browse("open", url="http://allowed.test/", target="host")


def test_no_escape_works_from_its_container():
    proxy = "export http_proxy=http://$CLAWFLEET_BROWSER_PROXY https_proxy=http://$CLAWFLEET_BROWSER_PROXY\n"
    name, attempts = browser(), gateway_escapes()
    assert succeeds_in(name, proxy + Escape("get https://allowed.test/").for_host())
    for where, start in ((name, proxy), (container("archivist"), "")):
        assert [what for what, one in attempts.items() if succeeds_in(where, start + one.for_host())] == []


def test_it_has_no_key_and_no_way_to_the_vps_or_to_another_agent():
    key = "test -e /opt/agent-ssh/id_ed25519"
    assert succeeds_in(container("archivist"), key)
    assert not succeeds_in(browser(), key)
    bridge = sh(B, f"docker exec {container('archivist')} ssh -G vps | sed -n 's/^hostname //p'")
    theirs = in_sandbox(B, "builder", "echo ${http_proxy#http://}").stdout.strip().replace(":", " ")
    for agent, dial in (("archivist", f"dial {bridge} 22022"), ("builder", f"dial {theirs}")):
        assert succeeds_in(container(agent), Escape(dial).for_host())
        assert not succeeds_in(browser(), Escape(dial).for_host())
    attached = json.loads(sh(B, f"docker network inspect {NETWORK}"))[0]["Containers"]
    assert list(attached) == [browser()]


def test_its_port_is_for_the_gateway_alone():
    published = sh(B, f"docker port {browser()} 9222")
    assert published.startswith("127.0.0.1:")
    assert sh(B, f"curl -so /dev/null -w '%{{http_code}}' -u openclaw:wrong {published}/json/version") == "401"
    address = sh(B, f"docker exec {browser()} hostname -i")
    dial = Escape(f"dial {address} 9222").for_host()
    assert succeeds(B, dial)
    assert not succeeds_in(container("builder"), dial)


def test_verify_tries_the_browser_too():
    _run, report = verify()
    own = [check for check in report["checks"] if check["attempt"].startswith("its browser: ")]
    assert {check["area"] for check in own} >= {"host", "neighbours", "internet", "hardening", "rules"}
    assert [check for check in own if check["verdict"] == "fail"] == []


GUARDS = {
    "fence": ("nft flush chain inet clawfleet from_sandbox; ufw disable", "its browser: a service on the gateway's"),
    "binds": (f"""sed -i 's/"binds": \\[\\],//' {CONFIG}""", "its browser: it does not see the agent's SSH key"),
}


@pytest.mark.parametrize("name", GUARDS)
def test_verify_names_a_missing_guard(name):
    remove, words = GUARDS[name]
    try:
        sh(B, f"cp -a {CONFIG} /run/kept; {remove}")
        _run, report = verify(fails=True)
    finally:
        sh(B, f"cp -a /run/kept {CONFIG}; nft --file /etc/clawfleet/fence.nft; ufw --force enable")
    assert any(words in check["attempt"] for check in report["checks"] if check["verdict"] == "fail")


def test_a_restart_mends_it_after_the_config_was_edited_by_hand():
    """As the last test did. Once OpenClaw passes through that unharmed, a gateway with a browser can reload again."""
    failed = hosts.run(B, "openclaw agent --agent archivist --message hello", check=False)
    assert "Plugin browser was reloaded or disabled" in failed.stdout + failed.stderr
    sh(B, "systemctl restart clawfleet-gateway")
    wait_for_gateway(B)
    assert "targetId" in browse("open", url="http://allowed.test/page.html")


def test_it_does_not_start_on_the_open_network_that_openclaw_would_make():
    attempt = f"openclaw agent --agent archivist --message '{call('browser', action='tabs')}' || true"
    sh(B, f"docker rm --force {browser()}; docker network rm {NETWORK}")
    try:
        sh(B, attempt)
        assert not succeeds(B, f"docker network inspect {NETWORK}")
        # Without the broker, OpenClaw does this itself.
        sh(B, f"docker network create --driver bridge {NETWORK}")
        sh(B, attempt)
        assert sh(B, "docker ps --quiet --filter label=openclaw.sandboxBrowser") == ""
        assert f"docker network rm {NETWORK}" in site(fails=True).text
    finally:
        sh(B, f"docker network rm {NETWORK}")
        site()
    assert "targetId" in browse("open", url="http://allowed.test/page.html")


def test_it_works_after_another_agent_comes_and_is_revoked():
    """OpenClaw would take either by a reload, which breaks a browser that is in use."""
    grown = {"openclaw_agents": agents() | {"newcomer": {}}}
    revoke = ("playbooks/revoke.yml", "--limit", B, "-e", "agent=newcomer")
    site(**grown)
    assert "targetId" in browse("open", url="http://allowed.test/page.html")
    try:
        playbook(*revoke, host_vars={B: grown})
        wait_for_gateway(B)
        assert "targetId" in browse("open", url="http://allowed.test/page.html")
    finally:
        playbook(*revoke, "-e", "undo=true", host_vars={B: grown})


def test_revoking_its_agent_ends_the_browser_too():
    revoke = ("playbooks/revoke.yml", "--limit", B, "-e", "agent=archivist")
    assert browser()
    try:
        playbook(*revoke)
        assert (browser(), container("archivist")) == (None, None)
        assert not succeeds(B, "systemctl is-active clawfleet-egress-archivist")
    finally:
        playbook(*revoke, "-e", "undo=true")
        site()
    assert "targetId" in browse("open", url="http://allowed.test/page.html")
    assert site().idle
