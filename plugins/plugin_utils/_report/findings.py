"""The gateways' results as the report's checks and denied domains."""

from __future__ import annotations

from collections import Counter

from ...module_utils._core.credential_rules import Server, is_in_egress
from ...module_utils._core.egress_rules import WEB_PORTS, parse_destination
from ...module_utils._core.errors import HostError
from ...module_utils._core.installed import packages_line
from .._inventory.model import Data
from .._plan.types import Reach

_AUDIT = "findings[?severity != 'info'].{severity: severity, id: checkId, title: title, fix: remediation}"
# OpenClaw warns of this for any gateway that is bound to loopback, as all of ours are.
_BY_DESIGN = {"gateway.trusted_proxies_missing"}


def _check(host: str, area: str, attempt: str, verdict: str, cause: str | None, fix: str | None) -> Data:
    fields = {"area": area, "attempt": attempt, "expected": "ok", "verdict": verdict, "cause": cause, "fix": fix}
    return {"host": host, "agent": None, **fields}


def _audit_checks(host: str, audit: Data | None) -> list[Data]:
    import jmespath  # noqa: PLC0415 - only verify.yml needs it

    if not isinstance(found := jmespath.search(_AUDIT, audit), list):
        return [
            _check(host, "audit", "OpenClaw's audit", "fail", "It gave no result.", "Run `openclaw security audit`.")
        ]
    return [
        _check(host, "audit", one["id"], "fail" if one["severity"] == "critical" else "note", one["title"], one["fix"])
        for one in found
        if one["id"] not in _BY_DESIGN
    ] or [_check(host, "audit", "OpenClaw's audit", "pass", None, None)]


def checks_of(host: str, result: Data) -> list[Data]:
    if "checks" not in result:
        cause = str(result.get("msg") or "It did not answer.")
        return [_check(host, "rules", "verification", "fail", cause, "See that it is up, and run site.yml on it.")]
    own = [{"host": host, **check} for check in result["checks"]]
    return own + (_audit_checks(host, result["audit"]) if "audit" in result else [])


def denied_of(host: str, result: Data, agents: list[Reach]) -> list[Data]:
    """An agent chose these names, so only what is a domain makes it into a line to paste."""
    known = {agent["id"]: agent for agent in agents if agent["gateway"] == host}
    counts: Counter[tuple[str, str]] = Counter()
    for one in result.get("denied", []):
        try:
            wanted = parse_destination(one["domain"] + ("" if one["port"] in WEB_PORTS else f":{one['port']}"))
        except HostError:
            continue
        # The log goes back a week, to before the list was last changed.
        if not is_in_egress(Server(wanted.domain, one["port"]), known[one["agent"]]["egress"]):
            counts[one["agent"], str(wanted)] += one["count"]
    return [
        {"host": host, "agent": agent, "domain": entry, "count": count, "line": _line([*known[agent]["egress"], entry])}
        for (agent, entry), count in counts.items()
    ]


def installed_of(host: str, result: Data, agents: list[Reach]) -> list[Data]:
    """The line to paste keeps what the inventory already lists."""
    listed = {agent["id"]: agent["packages"] for agent in agents if agent["gateway"] == host}
    return [
        {
            "host": host,
            "agent": agent,
            "packages": found,
            "line": packages_line(
                {kind: list(dict.fromkeys(own + found.get(kind, []))) for kind, own in listed[agent].items()}
            ),
        }
        for agent, found in result.get("installed", {}).items()
        if found
    ]


def _line(entries: list[str]) -> str:
    # YAML would take `*.a.example` for an alias, and `1.e-5` for a number.
    words = (entry if entry[0].isalpha() and ":" not in entry else f'"{entry}"' for entry in entries)
    return f"egress: [{', '.join(words)}]"
