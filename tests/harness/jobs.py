"""Jobs and reminders, on any channel."""

import json
from typing import Any

from lab import hosts

from harness.fleet import call, sh

# It is due only in a leap year's night, so that a test decides when a job runs.
NOT_SOON = "0 3 29 2 *"
# In the answer to `remind`.
SET = "is set for"


def remind(text: str, when: str = "10s") -> str:
    """What to tell an agent, so that the scripted model sets a reminder."""
    return call("remind", when=when, text=text)


def reminder(text: str) -> str:
    """The message that arrives."""
    return f"⏰ {text}"


def listed(host: str) -> dict[str, Any]:
    """All of the gateway's jobs by id, as OpenClaw's own command shows them."""
    return {job["id"]: job for job in json.loads(sh(host, "openclaw cron list --all --json"))["jobs"]}


def run_id(host: str, job: str) -> str:
    """Run it now and wait for its end. Returns what OpenClaw says of the run, whether that went well or not."""
    done = hosts.run(host, f"openclaw cron run {job} --wait --wait-timeout 2m --poll-interval 1s", check=False)
    return done.stdout + done.stderr


def run(host: str, agent: str, name: str) -> str:
    return run_id(host, f"clawfleet.{agent}.{name}")
