"""What a report says first: the verdict, what went wrong, and what was denied."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from .._controller.text import counted, first_few, plain, plain_ascii
from .._inventory.model import Data
from .overview import Report
from .rows import Row

MOST_TROUBLES = 50
MOST_SUBJECTS = 8
MOST_DENIED = 100
# One noisy agent must not push the others off the list.
MOST_DENIED_EACH = 10


class Headline(NamedTuple):
    verdict: str
    title: str
    detail: str


@dataclass(frozen=True)
class Trouble:
    verdict: str
    area: str
    attempt: str
    expected: str
    cause: str | None
    fix: str | None
    subjects: list[str]


def subject(entry: Data) -> str:
    return f"{entry['agent']}@{entry['host']}" if entry["agent"] else str(entry["host"])


def headline(data: Report, rows: list[Row]) -> Headline:
    agents, checks = [row for row in rows if row.agent], Counter(check["verdict"] for check in data["checks"])
    size = f"{counted(len(agents), 'agent')} on {counted(sum(host['gateway'] for host in data['hosts']), 'gateway')}"
    loose = sum(not agent["sandboxed"] for agent in data["agents"])
    size += f", {loose:,} not sandboxed." if loose else ", all sandboxed." if agents else "."
    if data["kind"] == "plan":
        return Headline("plan", f"Plan: {size[:-1]}", "This is what the inventory allows. No host was checked.")
    words = {"pass": "passed", "fail": "failed", "unproven": "unproven", "note": "noted"}
    tally = ", ".join(f"{checks[verdict]:,} {word}" for verdict, word in words.items() if checks[verdict])
    detail = f"{size} Checks: {tally or 'none'}."
    if skipped := sum(not row.found for row in agents if row.agent and row.agent["sandboxed"]):
        detail += f" Not checked: {counted(skipped, 'sandboxed agent')}."
    if checks["fail"]:
        return Headline("fail", f"{counted(checks['fail'], 'check')} failed", detail)
    if checks["unproven"]:
        return Headline("unproven", f"{counted(checks['unproven'], 'check')} could not be proved", detail)
    if not checks["pass"]:
        return Headline("unproven", "Nothing was proved", detail)
    return Headline("pass", "What was checked matches the plan" if skipped else "The fleet matches its plan", detail)


def _grouped(data: Report, *verdicts: str) -> tuple[list[Trouble], int]:
    """One finding in many places is one entry. The number is of the checks that are left out."""
    groups: defaultdict[tuple[str, str, str, str, str | None, str | None], list[str]] = defaultdict(list)
    for verdict in verdicts:
        for check in data["checks"]:
            if check["verdict"] == verdict:
                key = (verdict, check["area"], check["attempt"], check["expected"], check["cause"], check["fix"])
                groups[key].append(plain(subject(check), 140))
    found = list(groups.items())
    shown = [Trouble(*key, first_few(list(dict.fromkeys(who)), MOST_SUBJECTS)) for key, who in found[:MOST_TROUBLES]]
    return shown, sum(len(who) for _trouble, who in found[MOST_TROUBLES:])


def troubles(data: Report) -> tuple[list[Trouble], int]:
    return _grouped(data, "fail", "unproven")


def notes(data: Report) -> tuple[list[Trouble], int]:
    return _grouped(data, "note")


def flags(data: Report) -> list[str]:
    """Elevated exec, which is the one grant that leads out of a sandbox."""
    lines = []
    for agent in data["agents"]:
        if users := [f"{user} on {channel}" for channel, ids in agent["elevated"].items() for user in ids]:
            who = ", ".join(first_few(users, MOST_SUBJECTS))
            lines.append(plain(f"{agent['id']}@{agent['gateway']} runs commands on its host for {who}"))
    return first_few(lines, MOST_TROUBLES)


def plugins(data: Report) -> list[str]:
    hosts: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for plugin in data["plugins"]:
        tools = f", with the tools {', '.join(first_few(plugin['tools'], MOST_SUBJECTS))}" if plugin["tools"] else ""
        hosts[f"{plugin['name']} {plugin['version']}", tools].append(plugin["host"])
    lines = [
        plain(f"{what} on {', '.join(first_few(on, MOST_SUBJECTS))}{tools}") for (what, tools), on in hosts.items()
    ]
    return first_few(lines, MOST_TROUBLES)


def installs(data: Report) -> tuple[list[Data], int]:
    """Each agent's line to paste, and how many are left out."""
    found = data.get("installed", [])
    shown = [{"subject": subject(entry), "line": entry["line"]} for entry in found[:MOST_TROUBLES]]
    return shown, len(found) - len(shown)


def denials(data: Report) -> tuple[list[Data], int]:
    """The most frequent, and how many are left out."""
    shown: list[Data] = []
    seen: Counter[str] = Counter()
    for entry in sorted(data["denied"], key=lambda entry: -entry["count"]):
        who = subject(entry)
        seen[who] += 1
        if seen[who] <= MOST_DENIED_EACH and len(shown) < MOST_DENIED:
            texts = {"domain": plain_ascii(entry["domain"], 260), "line": plain_ascii(entry["line"])}
            shown.append({"subject": who, "count": entry["count"], **texts})
    return shown, len(data["denied"]) - len(shown)
