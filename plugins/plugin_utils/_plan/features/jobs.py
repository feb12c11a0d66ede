"""Scheduled turns. They are in OpenClaw's database and not in its config, so a step of their own keeps them."""

from __future__ import annotations

from ....module_utils._core.config_keys import dig
from ....module_utils._core.names import PLUGIN_ID
from ..._inventory.job_schema import NOWHERE
from ..._inventory.model import Agent, Data, Member
from ..._inventory.plugin_needs import is_off
from ..bots import destination
from ..feature import Feature
from ..types import Job


def _job(gateway: Member, agent: Agent, name: str) -> Job:
    job, place = agent.jobs[name], agent.place.at("jobs", name, "to")
    return {
        "agent": agent.id,
        "name": name,
        "cron": job["cron"],
        "timezone": job["timezone"],
        "prompt": job["message"],
        "delivery": None if job["to"].lower() == NOWHERE else destination(gateway, agent, job["to"], place),
    }


def planned_jobs(gateway: Member) -> list[Job]:
    """As the openclaw_jobs module takes them."""
    return [_job(gateway, agent, name) for agent in _with_jobs(gateway) for name in agent.jobs]


def _with_jobs(gateway: Member) -> list[Agent]:
    return [agent for agent in gateway.agents if agent.jobs and not agent.front_of]


def _sandboxed(gateway: Member) -> list[Agent]:
    return [agent for agent in _with_jobs(gateway) if agent.has_sandbox]


def _keys(gateway: Member) -> Data:
    """OpenClaw attaches any file of the host that a job's answer names, sandbox or not, unless this is set."""
    entries = {agent.id: {"tools": {"fs": {"workspaceOnly": True}}} for agent in _sandboxed(gateway)}
    return {"agents": {"entries": entries}} if entries else {}


def _suggested(gateway: Member) -> Data:
    """It still attaches those in its temporary folder, where it would keep the log of all agents."""
    log = f"{gateway.settings['openclaw_home']}/.openclaw/logs/openclaw-YYYY-MM-DD.log"
    return {"logging": {"file": log}} if _sandboxed(gateway) else {}


def _checked(gateway: Member, config: Data) -> Data:
    planned_jobs(gateway)
    obstacles = {
        "cron.enabled": dig(config, "cron").get("enabled") is False and "the scheduler",
        "plugins": is_off(PLUGIN_ID, dig(config, "plugins")) and "the clawfleet plugin",
    }
    for agent in _with_jobs(gateway):
        for key, needed in obstacles.items():
            if needed:
                agent.place.at("jobs").refuse(f"needs {needed}, which openclaw_config.{key} turns off", "Leave it on.")
    return config


def _facts(_gateway: Member, agent: Agent, _config: Data) -> dict[str, list[str]]:
    return {"Jobs": [f"{name}: {job['cron']} ({job['timezone']}), to {job['to']}" for name, job in agent.jobs.items()]}


FEATURE = Feature(keys=_keys, suggested=_suggested, settled=_checked, facts=_facts)
