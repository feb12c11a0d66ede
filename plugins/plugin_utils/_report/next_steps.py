"""What a run leaves for the operator, or for a later run."""

from __future__ import annotations

import shlex
from collections.abc import Sequence

from .._plan.types import HostPlan
from .._run.discovered import Reports


def _of_gateway(plan: HostPlan, host: str, reports: Reports) -> list[str]:
    known, lines = reports(host, "openclaw_agents_ssh_result").get("agents", {}), []
    for item in plan["gateway"]["ssh"]:
        agent, vps = item["name"], item.get("vps_host")
        if not vps:
            key = known.get(agent, {}).get("public_key")
            lines.append(
                f"The owner of {item['address']} must admit {agent}'s public key:\n  {key or '(not made yet)'}"
            )
        elif not reports(vps, "shared_vps_accounts_result"):
            lines.append(f"Pending: {vps} was not in this run, so any change to {agent}'s account or key waits for it.")
    for peer in plan["gateway"]["link"]["peers"]:
        if not reports(peer["name"], "openclaw_gateway_result"):
            lines.append(f"Pending: {peer['name']} was not in this run, so its half of any new path waits for it.")
    for provider in reports(host, "openclaw_gateway_result").get("missing_logins", []):
        lines.append(
            f"{provider} needs a login before it answers. Run this on {host}:\n  sudo openclaw login {provider}"
        )
    if url := reports(host, "fleet_control_ui_result").get("url"):
        lines.append(f"The Control UI of {host} is at {url}")
    lines += reports(host, "__fleet_bots_result").get("next_steps", [])
    revoked = [mark for mark in plan["left_out"] if mark.endswith(f"@{host}")]
    lines += [f"{mark} is revoked. To lift that, run revoke.yml with -e agent={mark} -e undo=true." for mark in revoked]
    return lines


def _first_turn(plan: HostPlan, host: str, new: Sequence[str]) -> str:
    with_vps = [item["name"] for item in plan["gateway"]["ssh"] if item["name"] in new]
    message = "List the shared folder on the VPS." if with_vps else "Hello. What can you reach?"
    command = shlex.join(["sudo", "openclaw", "agent", "--agent", (with_vps or new)[0], "--message", message])
    return f"For a first turn, run this on {host}:\n  {command}"


def _of_vps(plan: HostPlan, host: str, reports: Reports) -> list[str]:
    sshd, lines = reports(host, "shared_vps_sshd_result"), []
    if others := sshd.get("other_fleets"):
        lines.append(f"Other fleets have access to {host}: {', '.join(others)}. Only their own teardown ends it.")
    keyless = reports(host, "shared_vps_accounts_result").get("without_key", [])
    for account in plan["vps"]["accounts"]:
        if "guest" in account and sshd.get("host_key"):
            lines.append(
                f"For the owner of {account['guest']}:\n  vps: {{address: {sshd['address']}, port: {sshd['port']}, "
                f"user: {account['name']}, host_key: {sshd['host_key']}}}"
            )
        elif account["name"] in keyless:
            lines.append(f"Pending: {account['name']} gets its key in a run that includes {account['gateway']}.")
    return lines


def next_steps(plan: HostPlan, host: str, reports: Reports, new_agents: Sequence[str] = ()) -> list[str]:
    return [
        *(_of_vps(plan, host, reports) if "vps" in plan else []),
        *(_of_gateway(plan, host, reports) if "gateway" in plan else []),
        *([_first_turn(plan, host, new_agents)] if new_agents else []),
    ]
