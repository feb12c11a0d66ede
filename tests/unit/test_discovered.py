"""Plans are filled in with what hosts report. A silent host changes nothing."""

from __future__ import annotations

from collections.abc import Callable

import pytest
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._report.next_steps import next_steps
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run import discovered

from .support import PUBLIC_KEY, Data, at, sound, with_scout

SSHD = {"address": "100.64.0.9", "port": 22022, "host_key": PUBLIC_KEY}
REPORTS: dict[str, Data] = {
    "gw openclaw_install_result": {"uid": 1234, "gid": 1235},
    "gw tailscale_result": {"address": "100.64.0.2"},
    "gw docker_networks_result": {"networks": {"scout": {"address": "10.213.0.1"}}},
    "gw openclaw_agents_ssh_result": {
        "agents": {"scout": {"public_key": "key", "address": "100.64.0.9", "port": 2200}}
    },
    "vps shared_vps_sshd_result": SSHD,
    "vps shared_vps_accounts_result": {"without_key": ["fleet-gw-scout"]},
}


def reports(*silent: str) -> Callable[[str, str], Data]:
    return lambda host, name: {} if host in silent or name in silent else REPORTS.get(f"{host} {name}", {})


@pytest.fixture
def plans() -> Data:
    return sound(with_scout("vps: vps"))


def test_what_hosts_report_is_filled_in(plans: Data) -> None:
    arguments = (plans["gw"], "gw", reports())
    [ssh], [bridge], [rule] = discovered.ssh(*arguments), discovered.bridges(*arguments), discovered.rules(*arguments)
    assert ssh.items() >= {**SSHD, "bridge_address": "10.213.0.1", "account": "fleet-gw-scout"}.items()
    assert (bridge["target_host"], bridge["target_port"]) == ("100.64.0.9", 2200)
    assert (rule["interface"], rule["address"], rule["port"]) == (bridge["interface"], "10.213.0.1", bridge["port"])
    assert at(discovered.config(*arguments), "agents.defaults.sandbox.docker.user") == "1234:1235"
    assert discovered.accounts(plans["vps"], "vps", reports()) == [
        {"name": "fleet-gw-scout", "public_key": "key", "source": "100.64.0.2"}
    ]
    assert next_steps(*arguments) == []


@pytest.mark.parametrize("silent", ["gw", "tailscale_result", "openclaw_agents_ssh_result"])
def test_a_silent_gateway_keeps_its_account_and_sends_no_key(plans: Data, silent: str) -> None:
    [account] = discovered.accounts(plans["vps"], "vps", reports(silent))
    assert (account["name"], account["public_key"]) == ("fleet-gw-scout", None)
    assert "a run that includes gw" in next_steps(plans["vps"], "vps", reports(silent))[0]


def test_a_silent_vps_keeps_its_bridge(plans: Data) -> None:
    arguments = (plans["gw"], "gw", reports("vps"))
    [ssh] = discovered.ssh(*arguments)
    assert (ssh["address"], ssh["host_key"]) == (None, None)
    assert discovered.bridges(*arguments) == discovered.bridges(plans["gw"], "gw", reports())
    assert "Pending: vps" in next_steps(*arguments)[0]


def test_a_bridge_to_a_vps_that_was_never_seen_waits(plans: Data) -> None:
    arguments = (plans["gw"], "gw", reports("openclaw_agents_ssh_result"))
    assert discovered.bridges(*arguments) == []
    assert [bridge["target_host"] for bridge in discovered.bridges(*arguments, placeholder=True)] == ["vps.invalid"]


def test_what_a_guest_is_told_can_be_pasted_into_their_inventory() -> None:
    host = sound(with_scout(), vps={"shared_vps_guests": {"ann": PUBLIC_KEY}})["vps"]
    guest = sound(with_scout(next_steps(host, "vps", reports())[-1].splitlines()[-1]))["gw"]
    [ssh] = discovered.ssh(guest, "gw", reports("vps"))
    assert ssh.items() >= {**SSHD, "account": "fleet-guest-ann"}.items()
