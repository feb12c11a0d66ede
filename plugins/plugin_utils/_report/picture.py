"""The fleet as an SVG picture: messages on the left, gateways and their agents, then what else they reach."""

from __future__ import annotations

import html
import unicodedata
from collections.abc import Iterator

from .._controller.text import counted, plain
from .._plan.types import Reach
from .layout import MARGIN, Layout, Message, Place, lay_out
from .overview import Report
from .rows import Row, all_rows

GATEWAY_WIDTH, PLACE_WIDTH, LANE, PADDING = 204, 148, 11, 10
# It brings its own background, so that it is readable on a page of either colour.
_STYLE = """<style>
.fleet{--back:#fff;--box:#f1f4f8;--edge:#aab4c2;--ink:#18202b;--soft:#525d6c;--talk:#3d4756;--vps:#0b62c4;
--internet:#c2410c;--domains:#0a7560;--guild:#7a3fc9;--loose:#915200;--warm:#fff3dc;--bad:#bb1f2b;
font:14px system-ui,sans-serif}
@media (prefers-color-scheme:dark){.fleet{--back:#171c24;--box:#212834;--edge:#566274;--ink:#e8ecf2;--soft:#a5b0bf;
--talk:#c3ccd9;--vps:#6db3ff;--internet:#ff9c66;--domains:#4fd1b0;--guild:#c29dff;
--loose:#f2b95c;--warm:#382b14;--bad:#ff8f8f}}
.fleet text{fill:var(--ink)}.fleet .name{font-weight:600}.fleet .small{font-size:12px;fill:var(--soft)}
.fleet rect{fill:var(--back);stroke:var(--line,var(--edge));stroke-width:1.3}
.fleet .back{stroke:none}.fleet .gateway rect{fill:var(--box);stroke:none}
.fleet path{fill:none;stroke:var(--line,var(--talk));stroke-width:1.5}.fleet circle{fill:var(--line)}
.fleet .head{fill:var(--talk);stroke-width:1}.fleet .fronted{stroke-dasharray:4 3}
.fleet .hollow{fill:var(--back);stroke-width:1.2}.fleet .wire{--line:var(--edge)}
.fleet .vps{--line:var(--vps)}.fleet .internet{--line:var(--internet)}.fleet .domains{--line:var(--domains)}
.fleet .guild{--line:var(--guild)}
.fleet .loose rect{fill:var(--warm);stroke:var(--loose);stroke-dasharray:5 3}.fleet .loose .small{fill:var(--loose)}
.fleet .failed{font-size:12px;font-weight:700;fill:var(--bad);text-anchor:end}
</style>"""


def _fitted(text: str, room: int) -> str:
    """SVG neither wraps nor clips, so this guesses the widths. Names mostly differ at an end, so the middle goes."""

    def width(part: str) -> float:
        wide = (found in "mw@%" or found.isupper() or unicodedata.east_asian_width(found) in "WF" for found in part)
        return sum(14 if found else 8.6 for found in wide)

    text = shown = plain(text, 200)
    keep = min(len(text), 40)
    while width(shown) > room:
        keep -= 1
        shown = f"{text[: (keep + 1) // 2]}…{text[len(text) - keep // 2 :]}"
    return shown


def _text(x: int, y: int, style: str, text: str) -> str:
    return f'<text x="{x}" y="{y}" class="{style}">{html.escape(text)}</text>'


def _failures(right: int, y: int, count: int) -> str:
    return _text(right, y, "failed", f"✕ {count:,}") if count else ""


def _card(x: int, y: int, width: int, style: str, name: str, note: str, *, failures: int = 0) -> str:
    return (
        f'<g class="{style}"><title>{html.escape(plain(name, 200))}</title>'
        f'<rect x="{x}" y="{y - 19}" width="{width}" height="38" rx="7"/>'
        f"{_text(x + 9, y - 2, 'name', _fitted(name, width - (50 if failures else 14)))}"
        f"{_text(x + 9, y + 13, 'small', note)}{_failures(x + width - 8, y - 2, failures)}</g>"
    )


def _gateway(x: int, row: Row, top: int, bottom: int) -> str:
    name, failures = row.host["name"], row.count("fail")
    return (
        f'<g class="gateway"><title>{html.escape(plain(name, 200))}</title>'
        f'<rect x="{x}" y="{top}" width="{GATEWAY_WIDTH}" height="{bottom - top}" rx="10"/>'
        f"{_text(x + PADDING, top + 21, 'name', _fitted(name, GATEWAY_WIDTH - (60 if failures else 20)))}"
        f"{_failures(x + GATEWAY_WIDTH - PADDING - 8, top + 21, failures)}</g>"
    )


def _agent(x: int, y: int, agent: Reach, failures: int) -> str:
    note = "sandbox, gateway bridge" if agent["gateway_bridge"] else "sandbox"
    style, note = ("agent", note) if agent["sandboxed"] else ("agent loose", "not sandboxed")
    return _card(x + PADDING, y, GATEWAY_WIDTH - 2 * PADDING, style, agent["name"], note, failures=failures)


def _arrow(route: str, x: int, y: int, *, fronted: bool) -> str:
    line, head = ("talk fronted", "hollow") if fronted else ("talk", "head")
    return f'<path class="{line}" d="{route}H{x - 8}"/><path class="{head}" d="M{x - 1} {y}l-7 -3.5v7z"/>'


def _message(x: int, message: Message) -> str:
    """Leaving, arriving and arriving at the front agent each have a height, so that they never share a line."""
    lane, start = x - 20 - message.lane * LANE, message.start + 11
    end = message.end - (11 if message.fronted else 0)
    turn = 6 if end > start else -6
    route = f"M{x + PADDING} {start}H{lane + 6}q-6 0 -6 {turn}V{end - turn}q0 {turn} 6 {turn}"
    return _arrow(route, x + PADDING, end, fronted=message.fronted)


def _rail(x: int, right: int, place: Place, y: int, users: list[int], *, straight: bool) -> str:
    # Unless it continues a user's wire, it keeps off the agents' heights, or it would seem to continue another's.
    entry = y if straight else y + 12
    dots = "".join(f'<circle cx="{x}" cy="{user}" r="4"/>' for user in users)
    dots += "" if straight else f'<circle cx="{x}" cy="{entry}" r="2.2"/>'
    route = f"M{x} {min(*users, entry)}V{max(*users, entry)}M{x} {entry}H{right}"
    return f'<g class="{place.kind}"><path d="{route}"/>{dots}</g>'


def _places(layout: Layout, left: int, right: int, failures: dict[str, int]) -> Iterator[str]:
    rails = {place: left + 22 + index * (LANE + 3) for index, (place, *_rest) in enumerate(layout.places)}
    wires = {user: rails[place] for place, _y, users in layout.places for user in users}
    yield from (f'<path class="wire" d="M{left - PADDING} {y}H{end}"/>' for y, end in sorted(wires.items()))
    for place, y, users in layout.places:
        if users:
            yield _rail(rails[place], right, place, y, users, straight=wires.get(y) == rails[place])
        count = failures.get(place.name, 0) if place.kind == "vps" else 0
        yield _card(right, y, PLACE_WIDTH, place.kind, place.name, place.note, failures=count)


def _legend(layout: Layout) -> Iterator[tuple[str, str]]:
    """Symbols, drawn at the origin, and their meanings."""
    kinds = {message.fronted for message in layout.messages}
    if False in kinds:
        yield _arrow("M0 0", 28, 0, fronted=False), "may message"
    if True in kinds:
        yield _arrow("M0 0", 28, 0, fronted=True), "may message its front agent"
    if any(users for *_place, users in layout.places):
        yield '<path class="wire" d="M0 0H22"/><circle class="vps" cx="22" cy="0" r="4"/>', "reaches"
    if any(row.agent and not row.agent["sandboxed"] for row, _y in layout.agents):
        yield '<g class="loose"><rect y="-7" width="27" height="14" rx="4"/></g>', "reaches all that its gateway does"


def _footer(layout: Layout, width: int) -> tuple[list[str], int]:
    parts, x, y = [], MARGIN, layout.bottom + 22
    for symbol, meaning in _legend(layout):
        room = 60 + len(meaning) * 7
        if x + room > width:
            x, y = MARGIN, y + 20
        parts.append(f'<g transform="translate({x} {y})">{symbol}{_text(34, 4, "small", meaning)}</g>')
        x += room
    for noun, count in layout.left_out.items():
        y += 20
        parts.append(_text(MARGIN, y + 4, "small", f"Not drawn: {counted(count, f'more {noun}')}"))
    return parts, y + MARGIN + 4


def report_picture(data: Report, rows: list[Row] | None = None) -> str:
    """Fit for a page and for a file of its own."""
    rows = rows or all_rows(data)
    layout = lay_out(data, rows)
    left = MARGIN + max((20 + message.lane * LANE for message in layout.messages), default=0)
    right = left + GATEWAY_WIDTH + 30 + len(layout.places) * (LANE + 3)
    width = right + PLACE_WIDTH + MARGIN
    footer, height = _footer(layout, width)
    style = "fleet large" if width > 620 else "fleet"
    failures = {row.host["name"]: row.count("fail") for row in rows if not row.agent}
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" class="{style}" role="img" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}">',
        f"<title>The fleet {html.escape(plain(data['fleet'], 200))}: its agents and what they reach</title>",
        _STYLE,
        f'<rect class="back" width="{width}" height="{height}" rx="12"/>',
        *(_gateway(left, *found) for found in layout.gateways),
        *(_message(left, message) for message in layout.messages),
        *_places(layout, left + GATEWAY_WIDTH, right, failures),
        *(_agent(left, y, row.agent, row.count("fail")) for row, y in layout.agents if row.agent),
        *footer,
        "</svg>\n",
    ]
    return "\n".join(parts)
