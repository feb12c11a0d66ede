"""Things broken by hand: --check --diff names each and changes nothing, and one run mends them all."""

import json
import re

import pytest
from harness.fleet import CONFIG, WORKSPACES, ask, assert_nothing_is_left, in_sandbox, playbook, sh, site, work_together
from lab import hosts

UNITS = "/etc/systemd/system"

# The host, what is done to it, and the words with which the diff must name it.
DRIFTS = {
    "unit edited": (
        "gateway-a",
        f"sed -i 's/^DynamicUser=yes/Environment=TOKEN=lab-planted-by-hand/' {UNITS}/socat-bridge-scout-vps.service",
        f"before: {UNITS}/socat-bridge-scout-vps.service",
    ),
    "unit stopped": ("gateway-a", "systemctl stop socat-bridge-clerk-gateway", "socat-bridge-clerk-gateway.service @@"),
    "unit disabled": ("gateway-a", "systemctl disable clawfleet-gateway", "clawfleet-gateway.service at boot"),
    "ufw rule deleted": (
        "gateway-a",
        "ufw --force delete $(ufw status numbered | sed -n 's/^\\[ *\\([0-9]*\\)\\].*scout-vps/\\1/p')",
        "ufw rule clawfleet:lab:scout-vps",
    ),
    "fence opened": (
        "gateway-a",
        "nft insert rule inet clawfleet from_sandbox accept",
        "nftables table inet clawfleet",
    ),
    "config edited": (
        "gateway-a",
        f'sed -i \'s/"checkOnStart": false/"channel": "lab-planted-by-hand"/\' {CONFIG}',
        "+update.checkOnStart: false",
    ),
    "secrets opened": ("gateway-a", "chmod 644 /home/openclaw/.openclaw/clawfleet-secrets.json", "mode 0644"),
    "key removed": (
        "gateway-a",
        "rm /var/lib/clawfleet/ssh/scout/id_ed25519",
        "/var/lib/clawfleet/ssh/scout/id_ed25519",
    ),
    "owner changed": ("gateway-a", f"chown -R root: {WORKSPACES}/scout", f"owners in {WORKSPACES}/scout"),
    "block edited": ("gateway-a", f"sed -i 's/no internet/all/' {WORKSPACES}/clerk/AGENTS.md", "clerk/AGENTS.md"),
    "limit lifted": ("gateway-a", "docker update --pids-limit 9999 $(docker ps -q)", "stale: process limit"),
    "command removed": ("gateway-a", "rm /usr/local/bin/openclaw", "before: /usr/local/bin/openclaw"),
    "plugin edited": ("gateway-a", "echo 'throw 1' >> /opt/clawfleet/plugin/ask.js", "-throw 1"),
    "link key removed": ("gateway-b", "rm /var/lib/clawfleet/link/key.pem", "/var/lib/clawfleet/link/key.pem"),
    "proxy opened": ("gateway-b", "sed -i /deny/d /etc/clawfleet/link.cfg", "+ http-request deny unless"),
    "proxy stopped": ("gateway-b", "systemctl stop clawfleet-link.socket", "after: clawfleet-link.socket @@"),
    "image removed": (
        "gateway-b",
        "docker rm -f $(docker ps -aq); docker rmi $(docker images -q clawfleet-sandbox)",
        "image clawfleet-sandbox:",
    ),
    "network removed": ("gateway-b", "docker network rm clawfleet-archivist", "network clawfleet-archivist"),
    "Tailscale down": ("gateway-b", "tailscale down", "-Stopped +Running"),
    "ufw flushed": ("gateway-b", "iptables -P INPUT ACCEPT; iptables -F INPUT", "ufw's rules in the kernel"),
    "gateway stopped": ("gateway-b", "systemctl stop clawfleet-gateway", "after: clawfleet-gateway.service @@"),
    "drop-in removed": ("gateway-b", f"rm {UNITS}/docker.service.d/clawfleet.conf", "docker.service.d/clawfleet.conf"),
    "ufw disabled": ("vps", "ufw disable", "after: ufw @@ -1 +1 @@ -disabled +enabled"),
    "sshd stopped": ("vps", "systemctl stop clawfleet-sshd.socket", "after: clawfleet-sshd.socket @@"),
    "key added": (
        "vps",
        "cat /etc/ssh/ssh_host_ed25519_key.pub >> /etc/clawfleet/sshd/authorized_keys/lab-gateway-b-archivist",
        "authorized_keys/lab-gateway-b-archivist",
    ),
    "group added": ("vps", "usermod -aG adm lab-gateway-a-scout", "groups of lab-gateway-a-scout"),
    "shared folder closed": ("vps", "chown root: /workspace; setfacl -k /workspace", "default ACL of /workspace"),
    "Tailscale SSH off": ("vps", "tailscale set --ssh=false", "Tailscale's ssh"),
}
# With no tailnet address, the survey cannot compare what is derived from it. It leaves that to the roles.
LAST = "Tailscale down"
SNAPSHOT = f"""
find /etc /usr/local /var/lib/clawfleet {WORKSPACES} {CONFIG} /workspace ! -type d -printf '%p %U %G %m %T@\\n' | sort
systemctl show -p Id,ActiveState,MainPID 'clawfleet-[!d]*' 'socat-bridge-*' docker tailscaled | sort
nft --stateless list ruleset; tailscale debug prefs
docker ps -aq; docker images -q | sort; docker network ls -q
true
"""


def snapshots():
    return {host: sh(host, SNAPSHOT) for host in hosts.ADDRESSES}


def status(folder, **options):
    run = playbook("playbooks/status.yml", "-vvv", "-e", f"status_json={folder}/status.json", **options)
    assert "lab-planted" not in run.output
    return run, json.loads((folder / "status.json").read_text())["hosts"]


def test_the_status_of_a_fleet_in_order(tmp_path):
    run, found = status(tmp_path)
    assert re.search(r"gateway-a ok 2026\.9\.6 \S+ 1\.102\.5 - \d/3 2/2 never none none", run.text)
    assert {name: (host["health"], host["drift"]) for name, host in found.items()} == dict.fromkeys(
        hosts.ADDRESSES, ("ok", [])
    )


def test_the_status_survives_a_host_that_is_down(tmp_path):
    _, found = status(tmp_path, host_vars={"gateway-a": {"ansible_host": "192.0.2.99"}}, fails=True)
    assert found.pop("gateway-a")["health"] == "down"
    assert [(host["health"], host["drift"]) for host in found.values()] == [("ok", [])] * 2


@pytest.fixture(scope="module")
def surveyed(tmp_path_factory):
    in_sandbox("gateway-a", "scout", "true")
    for name in [name for name in DRIFTS if name != LAST]:
        sh(*DRIFTS[name][:2])
    before = snapshots()
    return status(tmp_path_factory.mktemp("status"), fails=True)[1], before, snapshots()


@pytest.fixture(scope="module")
def checked(surveyed):
    sh(*DRIFTS[LAST][:2])
    before = snapshots()
    return site("--check", "--diff"), before, snapshots()


@pytest.mark.parametrize("name", DRIFTS)
def test_check_names_it(checked, name):
    assert DRIFTS[name][2] in checked[0].text


def test_the_survey_alone_finds_all_that_the_roles_would_change(surveyed, checked):
    subjects = set(re.findall(r"^--- before: (.*)$", checked[0].output, re.MULTILINE))
    assert len(subjects) >= len(DRIFTS)
    assert subjects - {subject for host in surveyed[0].values() for subject in host["drift"]} == {"Tailscale"}


def test_check_and_status_change_nothing_and_show_no_secret(surveyed, checked):
    for _, before, after in (surveyed, checked):
        assert before == after
    assert "lab-planted" not in checked[0].output


@pytest.mark.usefixtures("checked")
def test_one_run_mends_it_all():
    assert "lab-planted" not in site("-vvv", "--diff").output
    assert_nothing_is_left()
    assert "written by lab-gateway-a-scout" in work_together("mended.txt")[1]
    assert "PONG" in ask("gateway-a", "scout", "archivist@gateway-b", "hello")
