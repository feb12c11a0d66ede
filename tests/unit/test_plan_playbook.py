"""playbooks/plan.yml, run as an operator runs it."""

from __future__ import annotations

import json
import textwrap
from pathlib import Path
from typing import Any

import pytest
from ansible.parsing.vault import VaultLib, VaultSecret

from .support import REPOSITORY, SECRET, ansible, at, snapshot

# With this for ssh, no run here can reach a host.
HOSTS = """
all: {vars: {ansible_ssh_executable: /bin/false}}
openclaw_gateways: {hosts: {east: , west: }}
shared_vps: {hosts: {hub: }}
"""
SOLO = "openclaw_agents: {solo: {}}"


def vaulted(text: str) -> str:
    return "!vault |\n" + textwrap.indent(VaultLib().encrypt(text, VaultSecret(b"sesame")).decode(), " " * 8)


def run(folder: Path, *words: str, status: int = 0, playbook: str = "plan", **variables: str) -> str:
    (folder / "inventory").mkdir(exist_ok=True)
    (folder / "inventory/hosts.yml").write_text(HOSTS)
    for name, text in variables.items():
        path = folder / "inventory" / ("group_vars" if name == "all" else "host_vars") / f"{name}.yml"
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
    inventory = () if "-i" in words else ("-i", "inventory")
    done = ansible(
        "playbook", *inventory, REPOSITORY / f"playbooks/{playbook}.yml", "-e", "plan_dir=out", *words, home=folder
    )
    assert done.returncode == status, done.stdout + done.stderr
    return " ".join((done.stdout + done.stderr).split())


def config(folder: Path, host: str) -> Any:
    return json.loads((folder / "out" / host / "openclaw.json").read_bytes())


def test_the_example_needs_no_secrets(tmp_path: Path) -> None:
    output = run(tmp_path, "-i", str(REPOSITORY / "inventories/example"), "-e", "ansible_ssh_executable=/bin/false")
    assert "WARNING" not in output
    assert list(at(config(tmp_path, "gateway-a"), "agents.entries")) == ["main", "main-front", "scout"]
    assert json.loads((tmp_path / "out/tailnet-policy.json").read_text())["grants"]
    assert at(config(tmp_path, "gateway-b"), "agents.entries.archivist.identity.emoji") == "📚"


def test_a_second_run_changes_nothing_and_a_third_removes_only_leftovers(tmp_path: Path) -> None:
    assert "changed=1" in run(tmp_path, east=SOLO, west="openclaw_agents: {a: {}, b: {}, c: {}}")
    assert at(config(tmp_path, "east"), "agents.entries.solo.sandbox.mode") == "all"
    (tmp_path / "out/west/agents/b/notes.txt").touch()
    before = snapshot(tmp_path / "out")
    assert "changed=1" not in run(tmp_path)
    assert snapshot(tmp_path / "out") == before

    run(tmp_path, west="openclaw_agents: {a: {}}")
    assert sorted(snapshot(tmp_path / "out/west/agents")) == ["a", "a/AGENTS.md", "a/Dockerfile", "b", "b/notes.txt"]


def test_a_full_inventory_with_vaults_and_templates(tmp_path: Path) -> None:
    (tmp_path / "password").write_text("sesame")
    everywhere = f"""
fleet_name: family
vault_bot: {vaulted(SECRET)}
openclaw_model: acme/small
openclaw_providers:
  acme:
    api_key: {vaulted(SECRET)}
discord_guilds:
  kitchen: {{id: 300000000000000001, users: [400000000000000001]}}
  street: {{id: "300000000000000002", shared: true}}
"""
    east = f"""
gigabytes: 1.5
openclaw_port: "{{{{ 19000 + groups['shared_vps'] | length }}}}"
openclaw_agents:
  butler:
    sandbox: false
    model: {{primary: acme/big, fallbacks: [acme/small]}}
    talks_to: [runner]
    discord: {{token: "{{{{ vault_bot }}}}", guilds: [kitchen]}}
  runner:
    identity:
      theme: "from {{{{ inventory_hostname }}}} with {{{{ hostvars['west'].colour }}}}"
      name: {vaulted("Läufer")}
    sandbox: {{memory: "{{{{ gigabytes }}}}g", cpus: 2, packages: [bc], egress: [a.example, "*.b.example"]}}
    talks_to: [butler, clerk@west]
    vps: hub
    discord: {{token: "{{{{ not_defined_yet }}}}", guilds: [street]}}
    config: {{}}
openclaw_config:
  agents:
    defaults:
      params:
        hooks: {{template: !unsafe "{{{{ message }}}}"}}
        guilds:
          ${{GUILD_ID}}: {{users: [400000000000000001]}}
"""
    west = """
colour: green
roster: {clerk: {vps: hub, identity: {theme: !unsafe "{{ message }}"}}}
openclaw_agents: "{{ roster }}"
"""
    output = run(tmp_path, "-vvv", "--diff", "--vault-password-file=password", all=everywhere, east=east, west=west)
    found = config(tmp_path, "east")
    assert at(found, "agents.entries.runner.identity") == {"name": "Läufer", "theme": "from east with green"}
    assert (at(found, "agents.entries.runner.sandbox.docker.memory"), at(found, "gateway.port")) == ("1536m", 19001)
    found = at(found, "agents.defaults.params")
    assert found["hooks"] == {"template": "{{ message }}"}
    assert found["guilds"] == {"${GUILD_ID}": {"users": ["400000000000000001"]}}
    assert at(config(tmp_path, "west"), "agents.entries.clerk.identity.theme") == "{{ message }}"
    assert SECRET not in output + repr(snapshot(tmp_path / "out"))


@pytest.mark.parametrize(
    ("playbook", "words"),
    [("plan", ()), ("plan", ("--limit", "hub", "--tags", "other")), ("site", ("--limit", "hub", "--tags", "vps"))],
)
def test_all_mistakes_at_once_whatever_is_selected(tmp_path: Path, playbook: str, words: tuple[str, ...]) -> None:
    east = f"""
openclaw_agents:
  a: {{vps: hbu, sandbox: {{memroy: 1g}}, soul: "{{{{ nowhere }}}}", model: "{{{{ '{SECRET}' | nonsense }}}}"}}
openclaw_providers: {{acme: {{api_key: "{{{{ vault_missing }}}}"}}}}
tailscale_auth_key: {vaulted(SECRET)}
"""
    output = run(tmp_path, *words, status=2, playbook=playbook, east=east)
    for wanted in (
        "east: openclaw_agents.a.vps",
        "Did you mean memory?",
        "nowhere",
        "a.model",
        "west: openclaw_agents",
    ):
        assert wanted in output
    for needed_by_site in ("vault_missing", "east: tailscale_auth_key"):
        assert (needed_by_site in output) == (playbook == "site")
    assert output.count("TASK [") == 1
    assert SECRET not in output
    assert not (tmp_path / "out").exists()


def test_an_inventory_without_our_groups_is_no_silent_success(tmp_path: Path) -> None:
    assert "no host in the groups" in run(tmp_path, "-i", "elsewhere.invalid,", status=2)
