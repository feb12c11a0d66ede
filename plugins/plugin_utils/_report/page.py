"""The report as one HTML page, with no script and nothing to fetch."""

from __future__ import annotations

from collections import Counter, defaultdict
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from .._controller.text import counted, first_few, plain
from .._inventory.model import Data
from .agents import profiles
from .overview import Report
from .picture import report_picture
from .rows import AREAS, PATHS, VERDICTS, all_rows, chosen_rows
from .summary import denials, flags, headline, installs, notes, plugins, troubles

MOST_ROWS = 300
MOST_CHECKS = 3000


def _shown(value: object) -> object:
    return plain(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _checks(data: Report) -> list[tuple[str, Counter[str], list[Data]]]:
    """By host, worst first. The tally is of all that host's checks, listed or not."""
    order = ("fail", "unproven", "note", "pass")
    listed: defaultdict[str, list[Data]] = defaultdict(list)
    tallies: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for index, check in enumerate(sorted(data["checks"], key=lambda check: order.index(check["verdict"]))):
        tallies[check["host"]][check["verdict"]] += 1
        if index < MOST_CHECKS and (check["host"] in listed or len(listed) < MOST_ROWS):
            listed[check["host"]].append(check)
    return [(host, tallies[host], listed[host]) for host in sorted(listed)]


def report_page(data: Report) -> str:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        finalize=_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(counted=counted, first_few=first_few)
    rows = all_rows(data)
    chosen, checks = chosen_rows(rows, MOST_ROWS), _checks(data)
    return environment.get_template("page.html.j2").render(
        fleet=data["fleet"],
        verifying=data["kind"] == "verify",
        head=headline(data, rows),
        troubles=troubles(data),
        notes=notes(data),
        profiles=profiles(data, MOST_ROWS),
        picture=Markup(report_picture(data, rows)),
        paths=PATHS,
        others=[area for area in AREAS if area not in PATHS],
        names={(agent["gateway"], agent["id"]): agent["name"] for agent in data["agents"]},
        verdicts=VERDICTS,
        rows=chosen,
        more_rows=len(rows) - len(chosen),
        denials=denials(data),
        flags=flags(data),
        plugins=plugins(data),
        installs=installs(data),
        checks=checks,
        more_checks=len(data["checks"]) - sum(len(listed) for *_heading, listed in checks),
    )
