"""What people ordinarily type means what they meant."""

from __future__ import annotations

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.names import AGENT_ID, USER_NAME

from .support import PUBLIC_KEY, at, config_of, sound, with_scout


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *(
            (f"sandbox: {{memory: {size}}}", "sandbox: {memory: 1536m}")
            for size in ("1.5g", "1536M", "1.5 GiB", "1.5GB")
        ),
        ("sandbox: {memory: 1610612736}", "sandbox: {memory: 1536m}"),
        ("sandbox: {cpus: '2.0', pids: '100'}", "sandbox: {cpus: 2, pids: 100}"),
        ("sandbox: {packages: tree}", "sandbox: {packages: [tree]}"),
        ("sandbox: {packages: 'tree, bc  tree'}", "sandbox: {packages: [tree, bc]}"),
        ("sandbox: {mode: off}", "sandbox: false"),
        ("sandbox: {mode: 'OFF', memory: 2g}", "sandbox: false"),
        ("sandbox: 'no'", "sandbox: false"),
        ("sandbox: true", ""),
        ("sandbox: {memory: , packages: '', egress: none}", ""),
        ("sandbox: , model: '', identity: [], vps: false, config: , tools: ", ""),
        ("model: a/b", "model: {primary: a/b, fallbacks: }"),
        ("workspace: /srv/scout/", "workspace: /srv/scout"),
        ("talks_to: Scout@gw", "talks_to: [scout]"),
        (r'identity: {emoji: "\ud83d\udce6"}', "identity: {emoji: 📦}"),
        (r'config: {params: {"\ud83d\udce6": 1}}', "config: {params: {📦: 1}}"),
        ("identity: {name: 2001-01-01}", "identity: {name: '2001-01-01'}"),
        ("config: {params: {mode: off}}", "config: {params: {mode: 'off'}}"),
    ],
)
def test_in_an_agent(typed: str, meant: str) -> None:
    assert config_of(with_scout(typed)) == config_of(with_scout(meant))


@pytest.mark.parametrize("entry", ["", "''", "[]"])
def test_an_agent_with_an_empty_value_exists(entry: str) -> None:
    assert sound(f"openclaw_agents:\n  scout: {entry}") == sound(with_scout())


@pytest.mark.parametrize(
    ("name", "typed", "read"),
    [
        ("ufw_allow", "443", ["443"]),
        ("ufw_allow", "80/tcp, 443/tcp", ["80/tcp", "443/tcp"]),
        ("fleet_batch", "[1, 1, 10%]", ["1", "1", "10%"]),
        ("tailscale_tags", "gateway", ["tag:gateway"]),
        ("tailscale_ssh", "'yes'", True),
        ("tailscale_login_server", "https://control.example/", "https://control.example"),
        ("openclaw_port", "'19000'", 19000),
        ("openclaw_port", "", 18789),
        ("openclaw_node_version", "v24.17.0", "24.17.0"),
    ],
)
def test_in_a_setting(name: str, typed: str, read: object) -> None:
    assert sound(with_scout(rest=f"{name}: {typed}\nopenclaw_notes: my own"))["gw"]["settings"][name] == read


def test_unquoted_ids_stay_exact() -> None:
    rest = """
discord_guilds: {home: {id: 200000000000000001, users: 100000000000000001}}
openclaw_config: {agents: {defaults: {params: {200000000000000001: {users: [100000000000000001], limit: 20}}}}}
"""
    config = config_of(with_scout("discord: {guilds: home}", rest))
    assert config["agents"]["defaults"]["params"] == {
        "200000000000000001": {"users": ["100000000000000001"], "limit": 20}
    }


def test_names_in_any_script_get_distinct_ids_and_accounts() -> None:
    names = ["偵察", "書庫", "Разведчик", "José", "Josè", "Night Owl", "🦞", "x" * 100, "x" * 101, "-a"]
    plans = sound({"openclaw_agents": {name: {"vps": "vps", "talks_to": "Night Owl, 偵察"} for name in names}})
    entries = at(plans, "gw.gateway.config.agents.entries")
    accounts = {account["name"] for account in at(plans, "vps.vps.accounts")}
    assert sorted(entry["identity"]["name"] for entry in entries.values()) == sorted(names)
    assert len(list(filter(AGENT_ID.matches, entries))) == len(list(filter(USER_NAME.matches, accounts))) == len(names)


def test_a_guest_is_the_line_of_a_pub_file() -> None:
    plans = sound(with_scout(), vps={"shared_vps_guests": {"ann": f"{PUBLIC_KEY} ann@laptop\n"}})
    [account] = at(plans, "vps.vps.accounts")
    assert (account["name"], account["public_key"]) == ("fleet-guest-ann", PUBLIC_KEY)
