"""The lab's fleet on Headscale, with a third gateway that has no paths, and an admin's laptop."""

import json
import shutil
from pathlib import Path
from typing import Any

from lab import headscale, hosts, ssh
from lab.settings import EVERY_HOST, HOSTS, STATE
from lab.util import write

from harness import fleet

OUTSIDER, LAPTOP = "spare-1", "spare-2"
MEMBERS = (*HOSTS, OUTSIDER)
ADMIN = "alice"
INVENTORY = STATE / "inventories/headscale"
PLAN = STATE / "headscale-plan"
POLICY, TESTS = PLAN / "tailnet-policy.json", PLAN / "tailnet-tests.json"


def tag_of(host: str) -> str:
    return f"tag:lab-{host}"


def set_stage() -> None:
    headscale.start()
    hosts.start(OUTSIDER, LAPTOP)
    shutil.copytree(fleet.LAB_INVENTORY, INVENTORY, dirs_exist_ok=True)
    groups = {"openclaw_gateways": OUTSIDER, "laptops": LAPTOP}
    logins = {host: {"ansible_host": EVERY_HOST[host].address, "ansible_user": "root"} for host in groups.values()}
    write(INVENTORY / "spares.yml", json.dumps({group: {"hosts": {h: logins[h]}} for group, h in groups.items()}))
    for host in EVERY_HOST:
        headscale.be_trusted_by(host)
        fleet.SCENARIO_VARS[host] = {
            "tailscale_login_server": headscale.URL,
            "tailscale_control": None,
            "tailscale_admins": [ADMIN],
            "tailscale_tags": [] if host == LAPTOP else [tag_of(host)],
            "tailscale_auth_key": None,
            "lab_bots": True,
        }
    fleet.SCENARIO_VARS[OUTSIDER]["openclaw_agents"] = {"hermit": {}}


def apply_our_policy(host_vars: dict[str, dict[str, Any]] | None = None) -> fleet.Run:
    run = fleet.playbook("playbooks/plan.yml", "-e", f"plan_dir={PLAN}", inventory=INVENTORY, host_vars=host_vars)
    headscale.run("policy", "set", "--file", POLICY)
    return run


def as_file(policy: dict[str, Any]) -> Path:
    write(path := STATE / "other-policy.json", json.dumps(policy))
    return path


def role(host: str, *options: str, fails: bool = False, **variables: Any) -> fleet.Run:
    """The tailscale role alone."""
    play = {"hosts": host, "become": True, "gather_facts": False, "roles": ["clawfleet.sandbox.tailscale"]}
    write(path := STATE / "tailscale-role.yml", json.dumps([play]))
    return fleet.playbook(path, *options, inventory=INVENTORY, host_vars={host: variables}, fails=fails)


def status_of(host: str) -> dict[str, Any]:
    return dict(json.loads(fleet.sh(host, "tailscale status --json")))


def address_of(host: str) -> str:
    return fleet.sh(host, "tailscale ip -4")


def from_the_laptop(host: str) -> dict[str, str]:
    """Variables with which Ansible reaches the host over the tailnet."""
    jump = f"ssh -F {ssh.CONFIG} -W {address_of(host)}:%p {LAPTOP}"
    return {"ansible_ssh_args": f"-F {ssh.CONFIG} -o ControlPath=none -o 'ProxyCommand={jump}'"}
