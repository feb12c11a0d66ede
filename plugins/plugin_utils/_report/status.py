"""The fleet's status, as data and as one screen of text."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime

from ...module_utils._core.config_keys import dig
from ...module_utils._watch import faults
from .._channels.registry import CHANNELS
from .._controller.text import aligned, counted, plain, plain_ascii
from .._inventory.locks import LOCK_PLAYBOOK
from .._inventory.model import Data
from .._plan.routing import normal_id
from .._plan.types import GatewayPlan, HostPlan
from .._run.discovered import answer
from .usage import usage_faults, usage_notes, usage_status, usage_table

RESULTS = ("common_host", "fleet_survey_result", "fleet_status_result")
MOST_ROWS = 40
MOST_LINES = 20
_PROGRAMS = ("openclaw", "docker", "tailscale")
_PARTS = ("bots", "sandboxes", "bridges")
_HEADINGS = ("host", "health", *_PROGRAMS, *_PARTS, "key expiry", "backup", "drift")


def _drift(survey: Data) -> list[str]:
    if not survey["steps"]:
        return ["the gateway is not built"]
    found = [line for step in survey["steps"].values() for line in [*step["changes"], step["error"]] if line]
    return list(dict.fromkeys(found))


def _bots(config: Data) -> list[str]:
    """Raw config, an import or a revocation can leave one switched off."""
    blocks = [block for name in CHANNELS if (block := dig(config, "channels", name)).get("enabled") is not False]
    accounts = [(name, keys) for block in blocks for name, keys in dig(block, "accounts").items()]
    return [name for name, keys in accounts if dig(keys).get("enabled") is not False]


def _of_gateway(gateway: GatewayPlan, live: Data) -> Data:
    bridges = [bridge["name"] for bridge in gateway["bridges"]]
    return {
        "bots": {name: live["bots"].get(normal_id(name), False) for name in _bots(gateway["config"])},
        # OpenClaw starts a sandbox at its agent's first turn, so one that is not running is no fault.
        "sandboxes": {found["name"]: found["name"] in live["sandboxes"] for found in gateway["sandboxes"]},
        "bridges": {name: name in live["bridges"] for name in bridges},
        "channels": {name: dict(faults) for name, faults in live["channels"].items()},
        "stuck_sandboxes": dict(live["stuck_sandboxes"]),
        **usage_status(gateway, live),
    }


def _faults(live: Data, parts: Data, logins: list[str]) -> Iterator[str]:
    yield from faults.of_gateway(live.get("fault")).values()
    yield from faults.of_tailscale(live["tailnet"]["state"]).values()
    yield from (f"the bot of {name} is not connected" for name, up in parts.get("bots", {}).items() if not up)
    yield from faults.of_channels(parts.get("channels", {})).values()
    yield from faults.of_sandboxes(parts.get("stuck_sandboxes", {})).values()
    yield from faults.of_logins(logins).values()
    yield from live["timer_faults"]


def host_status(name: str, plan: HostPlan, results: list[Data]) -> Data:
    """`results` are what the host registered under the names in RESULTS."""
    if silent := [result for result in results if not answer(result)]:
        health = "down" if silent[0].get("unreachable") else "failed"
        return {"health": health, "faults": [str(silent[0].get("msg", "it gave no answer"))], "drift": None}
    survey, live = results[1:]
    parts = _of_gateway(plan["gateway"], live) if "gateway" in plan else {}
    logins = dig(survey, "steps", "openclaw_gateway_result").get("missing_logins", [])
    found = [*_faults(live, parts, logins), *(usage_faults(plan["gateway"], live) if "gateway" in plan else [])]
    return {
        "health": "failed" if found else "ok",
        "faults": found,
        "drift": _drift(survey),
        "versions": dict(live["versions"]),
        "tailnet_key_expiry": live["tailnet"]["key_expiry"],
        "last_backup": live["last_backup"],
        "revoked": [mark for mark in plan["left_out"] if mark.endswith(f"@{name}")],
        **{key: live[key] for key in live.keys() & {"newer_openclaw"}},
        **parts,
    }


def _troubled(host: Data) -> bool:
    return bool(host["faults"] or host["drift"])


def fleet_status(hosts: dict[str, Data], now: datetime) -> Data:
    return {
        "format": 1,
        "at": now.isoformat(timespec="seconds"),
        "ok": not any(map(_troubled, hosts.values())),
        "hosts": hosts,
    }


def _share(items: dict[str, bool] | None) -> str:
    return f"{sum(items.values())}/{len(items)}" if items else "-"


def _row(name: str, host: Data) -> list[str]:
    if host["drift"] is None:
        return [name, host["health"].upper(), *["?"] * (len(_HEADINGS) - 2)]
    return [
        name,
        "ok" if host["health"] == "ok" else "FAILED",
        *(host["versions"][program] or "-" for program in _PROGRAMS),
        *(_share(host.get(part)) for part in _PARTS),
        (host["tailnet_key_expiry"] or "never")[:10],
        (host["last_backup"] or "none")[:10],
        str(len(host["drift"]) or "none"),
    ]


def _notes(name: str, host: Data, now: datetime) -> Iterator[str]:
    yield from (f"{name}: {fault}" for fault in host["faults"])
    yield from (f"{name} drifted: {subject}" for subject in host["drift"] or [])
    yield from (f"{mark} is revoked" for mark in host.get("revoked", []))
    if newer := host.get("newer_openclaw"):
        yield f"{name}: OpenClaw {newer} is out. To pin it, run {LOCK_PLAYBOOK} -e version={newer}"
    yield from (f"{name}: {note}" for note in faults.of_key(host.get("tailnet_key_expiry"), now).values())


def status_text(status: Data) -> str:
    """Troubled hosts come first, so that a large fleet fits too."""
    hosts = sorted(status["hosts"].items(), key=lambda item: (not _troubled(item[1]), item[0]))
    rows = [_HEADINGS, *([plain_ascii(cell, 40) for cell in _row(*host)] for host in hosts[:MOST_ROWS])]
    lines = aligned(rows)
    if len(hosts) > MOST_ROWS:
        lines.append(f"and {counted(len(hosts) - MOST_ROWS, 'more host')}")
    lines += usage_table(status["hosts"])
    now = datetime.fromisoformat(status["at"])
    notes = [note for name, host in hosts for note in _notes(name, host, now)]
    notes += [note for name, host in hosts for note in usage_notes(name, host)]
    if notes:
        lines += ["", *(plain(note, 200) for note in notes[:MOST_LINES])]
    if len(notes) > MOST_LINES:
        lines.append(f"and {len(notes) - MOST_LINES:,} more, which -e status_json=FILE lists")
    return "\n".join(lines)
