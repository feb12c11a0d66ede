"""What the fleet's picture holds, and at which height."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from .._plan.types import Reach
from .overview import Report
from .rows import Row, chosen_rows

MOST_ROWS = 72
MOST_PLACES = 14
MOST_MESSAGES = 200
MARGIN, HEADER, STEP, GAP = 16, 32, 46, 12
_KINDS = ("vps", "internet", "domains", "guild")


class Place(NamedTuple):
    """Something that agents reach and that is no agent."""

    kind: str
    name: str
    note: str


class Message(NamedTuple):
    start: int
    end: int
    lane: int
    fronted: bool


@dataclass(frozen=True)
class Layout:
    # A gateway's row with its top and bottom; an agent's and a place's with its middle.
    gateways: list[tuple[Row, int, int]]
    agents: list[tuple[Row, int]]
    places: list[tuple[Place, int, list[int]]]
    messages: list[Message]
    bottom: int
    left_out: dict[str, int]


def _own_vps(name: str) -> Place:
    return Place("vps", name, "shared VPS")


def _places_of(agent: Reach, servers: set[str]) -> Iterator[Place]:
    if vps := agent["vps"]:
        yield _own_vps(vps) if vps in servers else Place("vps", vps, "another owner's VPS")
    if not agent["sandboxed"] or "public" in agent["egress"]:
        yield Place("internet", "Internet", "any site")
    elif agent["egress"] or agent["credential_hosts"]:
        yield Place("domains", "Internet", "listed domains only")
    for guild in agent["guilds"]:
        yield Place("guild", guild["name"], f"{guild['channel']}, {'shared' if guild['shared'] else 'private'}")


def _stack(rows: list[Row]) -> tuple[list[tuple[Row, int, int]], list[tuple[Row, int]]]:
    gateways: list[tuple[Row, int, int]] = []
    agents = []
    for row in rows:
        if row.agent:
            gateway, top, bottom = gateways[-1]
            agents.append((row, bottom + STEP // 2 - 4))
            gateways[-1] = (gateway, top, bottom + STEP)
        else:
            top = gateways[-1][2] + GAP if gateways else MARGIN
            gateways.append((row, top, top + HEADER))
    return gateways, agents


def _spread(users: dict[Place, list[int]]) -> list[tuple[Place, int, list[int]]]:
    """Each place sits level with its middle user, or as near as the others let it."""
    wanted = {place: heights[(len(heights) - 1) // 2] if heights else 0 for place, heights in users.items()}
    placed, free = [], MARGIN + STEP // 2 - 4
    for place in sorted(users, key=wanted.__getitem__):
        height = max(wanted[place], free)
        placed.append((place, height, users[place]))
        free = height + STEP
    return placed


def _messages(agents: list[tuple[Row, int]]) -> list[Message]:
    """A sender has one lane, which it shares with senders that it does not overlap. Short ones lie innermost."""
    heights = {(row.host["name"], row.agent["id"]): y for row, y in agents if row.agent}
    ends: defaultdict[int, list[tuple[int, bool]]] = defaultdict(list)
    for row, start in agents:
        for other in row.agent["talks_to"] if row.agent else []:
            if end := heights.get((other["gateway"], other["id"])):
                ends[start].append((end, other["fronted"]))
    spans = {start: (min(start, min(found)[0]), max(start, max(found)[0])) for start, found in ends.items()}
    taken: list[tuple[int, int, int]] = []
    messages = []
    for start, (top, bottom) in sorted(spans.items(), key=lambda item: item[1][1] - item[1][0]):
        busy = {lane for lane, low, high in taken if low <= bottom and top <= high}
        lane = min(set(range(len(busy) + 1)) - busy)
        taken.append((lane, top, bottom))
        messages += [Message(start, end, lane, fronted) for end, fronted in ends[start]]
    return messages[:MOST_MESSAGES]


def lay_out(data: Report, rows: list[Row]) -> Layout:
    gateways, agents = _stack(chosen_rows([row for row in rows if row.host["gateway"]], MOST_ROWS))
    servers = {host["name"] for host in data["hosts"] if host["vps"]}
    users: defaultdict[Place, list[int]] = defaultdict(list)
    for row, y in agents:
        for place in _places_of(row.agent, servers) if row.agent else ():
            users[place].append(y)
    for name in sorted(servers):
        users.setdefault(_own_vps(name), [])
    busiest = sorted(users, key=lambda place: (-len(users[place]), _KINDS.index(place.kind)))[:MOST_PLACES]
    places, messages = _spread({place: users[place] for place in busiest}), _messages(agents)
    every_place = {*users, *(place for agent in data["agents"] for place in _places_of(agent, servers))}
    left_out = {
        "gateway": sum(host["gateway"] for host in data["hosts"]) - len(gateways),
        "agent": len(data["agents"]) - len(agents),
        "message path": sum(len(agent["talks_to"]) for agent in data["agents"]) - len(messages),
        "destination": len(every_place) - len(places),
    }
    bottom = max([MARGIN, *(found[2] for found in gateways), *(found[1] + STEP // 2 for found in places)])
    return Layout(gateways, agents, places, messages, bottom, {noun: n for noun, n in left_out.items() if n})
