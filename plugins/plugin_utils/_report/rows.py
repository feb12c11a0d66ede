"""Who reaches what: a row for each host and agent, with what the plan allows and what the checks found."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from ...module_utils._core.egress_rules import reachable
from .._plan.types import Reach
from .overview import Report, ReportHost

PATHS = ("host", "neighbours", "lan", "tailnet", "internet", "vps")
AREAS = (*PATHS, "hardening", "tools", "rules", "audit")
# Worst first. A note ranks last so that it does not hide a pass.
VERDICTS = ("fail", "unproven", "pass", "note")


@dataclass
class Row:
    """Without an agent, the host's own."""

    host: ReportHost
    agent: Reach | None = None
    found: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    @property
    def address(self) -> str:
        return f"{self.agent['id']}@{self.host['name']}" if self.agent else self.host["name"]

    @property
    def role(self) -> str:
        return " and ".join(word for word, has in (("gateway", self.host["gateway"]), ("VPS", self.host["vps"])) if has)

    def count(self, verdict: str) -> int:
        return sum(tally[verdict] for tally in self.found.values())

    def worst(self, area: str) -> tuple[str, int] | None:
        tally = self.found.get(area, Counter())
        return next(((verdict, tally[verdict]) for verdict in VERDICTS if tally[verdict]), None)

    def allowed(self, area: str) -> list[str]:
        """Empty where the path is closed."""
        if not self.agent or area not in PATHS:
            return []
        if not self.agent["sandboxed"]:
            return ["all"]
        granted = {
            "host": ["bridge"] if self.agent["gateway_bridge"] else [],
            "internet": reachable(self.agent["egress"], self.agent["credential_hosts"]),
            "vps": [self.agent["vps"]] if self.agent["vps"] else [],
        }
        return list(granted.get(area, []))


def all_rows(data: Report) -> list[Row]:
    """Gateways first, each followed by its agents."""
    hosts = sorted(data["hosts"], key=lambda host: not host["gateway"])
    groups: dict[str, dict[str | None, Row]] = {host["name"]: {None: Row(host)} for host in hosts}
    for agent in data["agents"]:
        group = groups[agent["gateway"]]
        group[agent["id"]] = Row(group[None].host, agent)
    for check in data["checks"]:
        if rows := groups.get(check["host"]):
            rows.get(check["agent"], rows[None]).found[check["area"]][check["verdict"]] += 1
    return [row for group in groups.values() for row in group.values()]


def chosen_rows(rows: list[Row], limit: int) -> list[Row]:
    """At most `limit`, in the same order. Trouble gets its place first, and an agent brings its host's row."""
    own = {row.host["name"]: index for index, row in enumerate(rows) if not row.agent}
    ranks = [0 if row.count("fail") else 1 if row.count("unproven") else 2 for row in rows]
    kept: set[int] = set()
    for index in sorted(range(len(rows)), key=ranks.__getitem__):
        needed = {index, own[rows[index].host["name"]]} - kept
        if len(kept) + len(needed) > limit:
            break
        kept |= needed
    return [rows[index] for index in sorted(kept)]
