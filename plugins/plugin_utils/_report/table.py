"""The report as plain text for a terminal."""

from __future__ import annotations

from collections.abc import Iterator

from .._controller.text import aligned, counted, plain, plain_ascii
from .agents import profiles
from .overview import Report
from .rows import AREAS, PATHS, Row, all_rows, chosen_rows
from .summary import Trouble, denials, flags, headline, installs, notes, plugins, troubles

MOST_ROWS = 100
MOST_PROFILES = 20
_WORDS = {"pass": "ok", "fail": "FAIL", "unproven": "?", "note": "note"}


def _found(row: Row, area: str) -> str:
    worst = row.worst(area)
    return _WORDS[worst[0]] if worst else "-"


def _allowed(row: Row, area: str) -> str:
    allowed = row.allowed(area)
    return counted(len(allowed), "domain") if len(allowed) > 1 else plain_ascii(allowed[0], 24) if allowed else "no"


def _grid(data: Report, rows: list[Row]) -> Iterator[str]:
    areas, cell = (PATHS, _allowed) if data["kind"] == "plan" else (AREAS, _found)
    chosen = chosen_rows(rows, MOST_ROWS)
    lines, legend = [["agent", *areas]], [] if data["kind"] == "plan" else ["? unproven", "- not checked"]
    for row in chosen:
        loose = row.agent and not row.agent["sandboxed"]
        if row.agent or row.found:
            lines.append([plain_ascii(row.address, 60) + (" *" if loose else ""), *(cell(row, area) for area in areas)])
        if loose:
            legend.append("* not sandboxed")
    yield from aligned(lines)
    if left_out := sum(bool(row.agent or row.found) for row in rows) - (len(lines) - 1):
        yield f"and {counted(left_out, 'more row')}; those with failures are chosen first"
    if legend:
        yield f"({', '.join(dict.fromkeys(legend))})"


def _profiles(data: Report) -> Iterator[str]:
    shown, left_out = profiles(data, MOST_PROFILES)
    for profile in shown:
        yield from ("", profile.subject, *(f"  ! {flag}" for flag in profile.flags))
        yield from (f"  {label}: {line}" for label, lines in profile.facts.items() for line in lines)
    if left_out:
        yield from ("", f"and {counted(left_out, 'more agent')}; those with a ! are chosen first")


def _findings(shown: list[Trouble], left_out: int, kind: str) -> Iterator[str]:
    for trouble in shown:
        expected = "" if trouble.verdict == "note" else f" (expected {trouble.expected})"
        yield ""
        yield f"{trouble.verdict.upper()} {', '.join(trouble.subjects)}"
        yield f"  {trouble.area}: {plain(trouble.attempt)}{expected}"
        for label, text in (("cause", trouble.cause), ("fix", trouble.fix)):
            if text:
                yield f"  {label}: {plain(text)}"
    if left_out:
        yield from ("", f"and {counted(left_out, 'more check')} {kind}")


def _denied(data: Report) -> Iterator[str]:
    shown, left_out = denials(data)
    if shown:
        yield from ("", "Recently denied (agents choose these names; allow only what you know):")
    for entry in shown:
        yield f"  {plain(entry['subject'], 140)}: {entry['domain']}, {counted(entry['count'], 'time')}"
        if entry["line"]:
            yield f"    to allow: {entry['line']}"
    if left_out:
        yield f"  and {left_out:,} more"


def _grants(data: Report) -> Iterator[str]:
    if flagged := flags(data):
        yield from ("", "ELEVATED exec leaves the sandbox:", *(f"  {line}" for line in flagged))
    if listed := plugins(data):
        yield from ("", "Plugins run in the gateway, outside every sandbox:", *(f"  {line}" for line in listed))
    shown, left_out = installs(data)
    if shown:
        yield from ("", "Installed by agents (to keep it, put the line in sandbox; keep only what you know):")
    for entry in shown:
        yield from (f"  {plain(entry['subject'], 140)}:", f"    {plain_ascii(entry['line'], 8000)}")
    if left_out:
        yield f"  and {left_out:,} more"


def _all_findings(data: Report) -> list[str]:
    return [*_findings(*notes(data), "noted"), *_findings(*troubles(data), "failed or unproven")]


def report_findings(data: Report) -> str:
    return "\n".join(_all_findings(data))


def report_table(data: Report) -> str:
    """Ends with the verdict, which is then what stays on the screen."""
    rows = all_rows(data)
    head = headline(data, rows)
    parts = [*_grid(data, rows), *_profiles(data), *_all_findings(data), *_denied(data), *_grants(data)]
    return "\n".join([*parts, "", f"{head.title}. {head.detail}"])
