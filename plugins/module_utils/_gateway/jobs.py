"""The inventory's jobs as OpenClaw's scheduler holds them, and how those that it has differ. Pure."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from .._core.names import AGENT_ID, require

Data = dict[str, Any]
# The marks of what is ours, as in the plugin's scheduler.js.
JOB, REMINDER = "clawfleet.", "clawfleet-reminder-"
# Beside those that we set, the keys by which an edit changes what a job does. The rest is OpenClaw's bookkeeping.
_EDITABLE = ("sessionKey", "trigger", "pacing", "failureAlert", "deleteAfterRun")
_SET = ("id", "name", "agentId", "enabled", "schedule", "sessionTarget", "payload", "delivery")


def scheduled(job: Data) -> Data:
    agent, name = (require(AGENT_ID, job[key], f"A job's {key}") for key in ("agent", "name"))
    return {
        "id": f"{JOB}{agent}.{name}",
        "name": name,
        "agentId": agent,
        "enabled": True,
        # OpenClaw would put off an hourly job by up to five minutes.
        "schedule": {"kind": "cron", "expr": job["cron"], "tz": job["timezone"], "staggerMs": 0},
        "sessionTarget": "isolated",
        # The agent's own policy still applies, as it is when the job runs.
        "payload": {"kind": "agentTurn", "message": job["prompt"].strip(), "toolsAllow": ["*"]},
        "delivery": {"mode": "announce", **job["delivery"]} if job["delivery"] else {"mode": "none"},
    }


def definition(live: Data) -> Data:
    return {key: live[key] for key in _SET if key in live} | {key: live[key] for key in _EDITABLE if live.get(key)}


def differences(live: list[Data], wanted: list[Data]) -> dict[str, tuple[Data, Data]]:
    """By id, each job as it is and as it should be. One that is absent is empty."""
    before = {job["id"]: definition(job) for job in live if job["id"].startswith(JOB)}
    after = {job["id"]: job for job in wanted}
    pairs = {name: (before.get(name, {}), after.get(name, {})) for name in sorted(before | after)}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


def stale_reminders(live: list[Data], reminding: Collection[str]) -> dict[str, list[str]]:
    """The ids by agent. A later agent of the same name must not inherit them."""
    found: dict[str, list[str]] = {}
    for job in live:
        if job["id"].startswith(REMINDER) and job.get("agentId") not in reminding:
            found.setdefault(str(job.get("agentId")), []).append(job["id"])
    return found


def failing(live: list[Data]) -> list[str]:
    def failed(state: Data) -> bool:
        return state.get("lastRunStatus") in ("error", "skipped") or bool(state.get("lastDeliveryError"))

    return [job["id"] for job in live if job["id"].startswith(JOB) and failed(job.get("state", {}))]
