"""A config reaches the gateway validated, hot where it can, and goes back if the gateway does not come up."""

import hashlib
import json

from harness.fleet import CONFIG, GATEWAY_UNIT, gateway_pid, say, sh, site, succeeds, turn, wait_for, wait_for_gateway

HOST = "gateway-b"
ARCHIVIST = {"identity": {"name": "Archivist", "emoji": "📚"}, "vps": "vps"}


def run(*options, fails=False, **variables):
    return site("--limit", HOST, *options, host_vars={HOST: variables}, fails=fails)


def state():
    return sh(HOST, f"cat {CONFIG}"), gateway_pid(HOST)


def test_a_key_that_openclaw_does_not_know_is_refused_with_its_path():
    before = state()
    refused = run(openclaw_agents={"archivist": {**ARCHIVIST, "config": {"thinking": "adaptive"}}}, fails=True)
    assert "openclaw_agents.archivist.config.thinking: is not a key" in refused.text
    assert state() == before


def test_a_refused_config_takes_nothing_from_the_agents_that_it_would_remove():
    before, unchecked = state(), "agents.entries.other.thinking"
    agents = {"other": {"config": {"thinking": "adaptive"}}}
    refused = run(openclaw_agents=agents, openclaw_acknowledge=unchecked, fails=True).text
    assert "OpenClaw does not accept the new config" in refused
    assert "agents.entries.other" in refused
    assert state() == before
    assert "lab-gateway-b-archivist" in turn(HOST, "archivist", "ssh vps whoami")


def test_a_gateway_is_not_rebuilt_under_another_fleet_name():
    assert "built with fleet_name lab" in run("--extra-vars", "fleet_name=other", fails=True).text


def test_a_binding_to_a_removed_agent_is_refused_before_any_host_is_contacted():
    binding = {"agentId": "archivist", "match": {"channel": "telegram"}}
    refused = run(openclaw_agents={"other": {}}, openclaw_config={"bindings": [binding]}, fails=True)
    assert "openclaw_config.bindings[0]: names the agent" in refused.text
    assert "Check that the host can be used" not in refused.output


def test_a_shrunken_config_stays_in_force_although_openclaw_has_a_backup():
    pid = gateway_pid(HOST)
    run(openclaw_agents={"archivist": ARCHIVIST, **{f"agent{number}": {} for number in range(9)}})
    assert say(HOST, "agent8", "hello") == "PONG"
    assert gateway_pid(HOST) == pid
    # OpenClaw's own writes, past our command and its read-only switch, leave a .bak that it may later restore.
    program = "/opt/clawfleet/node-*/bin/node /opt/clawfleet/openclaw-*/node_modules/openclaw/openclaw.mjs"
    for level in ("warn", "info"):
        sh(HOST, f"cd / && runuser -u openclaw -- env HOME=/home/openclaw {program} config set logging.level {level}")
    assert succeeds(HOST, f"test -s {CONFIG}.bak")
    run()
    ours = state()[0]
    sh(HOST, f"systemctl restart {GATEWAY_UNIT}")
    wait_for_gateway(HOST)
    assert state()[0] == ours
    assert list(json.loads(ours)["agents"]["entries"]) == ["archivist"]
    assert not succeeds(HOST, f"ls {CONFIG}.clobbered*")


def test_a_config_on_which_the_gateway_does_not_come_up_is_taken_back():
    before = state()[0]
    # Valid to `config validate`, which does not resolve references.
    missing = {"gateway": {"auth": {"token": {"id": "/nothing"}}}}
    failed = run(openclaw_config=missing, openclaw_acknowledge="gateway.auth.token.id", fails=True)
    assert "The previous config was put back, and the gateway is running on it" in failed.text
    assert state()[0] == before
    assert say(HOST, "archivist", "hello") == "PONG"


def test_changed_secrets_work_and_old_ones_do_not_and_neither_is_shown():
    old, new, key = (
        "lab-planted-gateway-token-0123456789abcdef",
        "lab-planted-token-two-" * 2,
        "lab-planted-model-key-2",
    )
    changed = run(
        "-vvv",
        "--diff",
        openclaw_gateway_token=new,
        lab_model_key=f"{key}\n",
        openclaw_secrets={"extra": "lab-planted-'extra' $(secret)"},
        openclaw_environment={"EXTRA_TOKEN": {"from_secret": "extra"}, "PLAIN": "a 'b' $c %d"},
    )
    assert "lab-planted" not in changed.output
    assert say(HOST, "archivist", "WHICH KEY") == hashlib.sha256(key.encode()).hexdigest()
    environment = sh(HOST, f"cat /proc/{gateway_pid(HOST)}/environ").split("\0")
    assert {"EXTRA_TOKEN=lab-planted-'extra' $(secret)", "PLAIN=a 'b' $c %d"} <= set(environment)

    def status(token):
        request = f"POST /tools/invoke HTTP/1.0\\r\\nHost: localhost\\r\\nAuthorization: Bearer {token}\\r\\n"
        return sh(HOST, f"(printf '{request}Content-Length: 2\\r\\n\\r\\n{{}}'; sleep 2) | socat - TCP:127.0.0.1:18789")

    assert status(old).split()[1] == "401"
    assert status(new).split()[1] == "400"


def test_another_process_on_the_port_is_named_and_left_alone():
    sh(HOST, f"systemctl stop {GATEWAY_UNIT}; mkdir -p /run/web; echo '{{\"ready\":true}}' > /run/web/readyz")
    sh(HOST, "systemd-run --unit=squatter python3 -m http.server --directory /run/web --bind 127.0.0.1 18789")
    try:
        wait_for_gateway(HOST)
        pid = sh(HOST, "systemctl show --value --property=MainPID squatter")
        assert f"python3, pid {pid}" in run(fails=True).text
        assert succeeds(HOST, "systemctl is-active squatter")
    finally:
        sh(HOST, "systemctl stop squatter")
    wait_for(HOST, "! ss -Hltn 'sport = :18789' | grep -q .")


def test_built_in_providers_and_users_text_reach_openclaw_unchanged(tmp_path):
    extra = tmp_path / "extra.yml"
    extra.write_text(
        """
        openclaw_providers:
          anthropic: {api_key: lab-planted-anthropic}
          openai: {api_key: lab-planted-openai}
        openclaw_model: {primary: anthropic/claude-sonnet-4-6, fallbacks: openai/gpt-4o}
        openclaw_agents:
          archivist: {vps: vps, identity: {theme: !unsafe "{{ message }}"}}
        openclaw_config:
          commands: {ownerAllowFrom: [100000000000000001]}
          skills: {entries: {"${GUILD_ID}": {enabled: false}, 200000000000000001: {enabled: false}}}
        """
    )
    run("--extra-vars", f"@{extra}")
    config = json.loads(state()[0])
    assert config["agents"]["entries"]["archivist"]["identity"]["theme"] == "{{ message }}"
    assert config["commands"]["ownerAllowFrom"] == ["100000000000000001"]
    assert set(config["skills"]["entries"]) == {"${GUILD_ID}", "200000000000000001"}
    assert not succeeds(HOST, "ls /home/openclaw/.openclaw/npm/projects/*codex*")
    run()
