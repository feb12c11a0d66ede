"""Which agents a door leads to, by the order in which OpenClaw tries bindings."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ...module_utils._core.config_diff import leaves
from ...module_utils._core.config_keys import dig
from .._inventory.model import Data
from .doors import WILDCARD, Door, Who, texts


def normal_id(name: object) -> str:
    """Of an agent or an account."""
    return re.sub(r"[^a-z0-9_-]+", "-", str(name).strip().lower())


def agents_named_in(settings: Data) -> tuple[str, ...]:
    return tuple(normal_id(value) for path, value in leaves(settings) if path[-1:] == ("agentId",))


def default_agents(config: Data) -> list[str]:
    """Who gets what no binding takes. If there is nobody, OpenClaw drops the message."""
    ids = list(dig(config, "agents", "entries"))
    system = normal_id(dig(config, "agents", "defaults", "systemAgent").get("agentId", ""))
    return [system] if system in ids else ids if len(ids) == 1 else []


def _loosely(peer: str) -> str:
    """The same for the spellings of one chat, and for its threads."""
    return re.sub(r"^((user|channel|group|room|telegram|tg|discord|slack):|\+)+", "", peer.lower()).partition(":")[0]


@dataclass(frozen=True)
class Route:
    agent: str
    # Through an ACP binding, whose harness runs on the host whatever sandbox the agent has.
    on_host: bool = False


@dataclass(frozen=True)
class _Binding:
    route: Route
    account: str
    # None where it takes both direct messages and groups.
    direct: bool | None = None
    peer: str = ""
    guild: str = ""
    roles: bool = False
    team: bool = False
    # A broadcast or an ACP binding comes before the others, which are still tried.
    extra: bool = False
    index: int = 0

    @property
    def exact(self) -> bool:
        return self.peer not in ("", WILDCARD)

    @property
    def rank(self) -> tuple[int, int]:
        tiers = (self.extra, self.exact, self.peer, self.guild and self.roles, self.guild, self.team)
        return [*map(bool, tiers), self.account != WILDCARD, True].index(True), self.index

    def may_take(self, door: Door) -> bool:
        other_guild = self.guild and (door.direct or door.guild not in (None, self.guild))
        return self.direct in (None, door.direct) and not other_guild

    def takes_all(self, door: Door) -> bool:
        narrower = self.extra or self.roles or self.team or (self.exact and self.peer != door.peer)
        return not narrower and self.guild in ("", door.guild)


def _bindings(config: Data) -> Iterator[tuple[str, _Binding]]:
    given = config.get("bindings")
    for index, entry in enumerate(given if isinstance(given, list) else []):
        match, acp = dig(entry, "match"), dig(entry).get("type") == "acp"
        peer = dig(match, "peer")
        account, peer_id = (str(found or "").strip() for found in (match.get("accountId"), peer.get("id")))
        if "peer" not in match or peer_id:
            yield (
                str(match.get("channel")).strip().lower(),
                _Binding(
                    Route(normal_id(dig(entry).get("agentId")), acp),
                    account if account == WILDCARD else normal_id(account or "default"),
                    direct=str(peer.get("kind")).lower() in ("direct", "dm") if peer else None,
                    peer=peer_id,
                    guild=str(match.get("guildId") or "").strip(),
                    roles=bool(match.get("roles")),
                    team=bool(match.get("teamId")),
                    extra=acp,
                    index=index,
                ),
            )
    for key, entry in dig(config, "broadcast").items():
        channel, _sep, peer_id = key.partition(":") if ":" in key else ("whatsapp", "", key)
        for agent in texts(dig(entry).get("agents", entry)):
            yield channel.lower(), _Binding(Route(normal_id(agent)), WILDCARD, peer=peer_id, extra=True)


class Router:
    def __init__(self, config: Data) -> None:
        self._default = [Route(agent) for agent in default_agents(config)]
        # By channel, then account, then peer. Those for no one peer are under None.
        self._index: dict[str, dict[str, dict[str | None, list[_Binding]]]] = {}
        for channel, binding in _bindings(config):
            by_peer = self._index.setdefault(channel, {}).setdefault(binding.account, defaultdict(list))
            by_peer[_loosely(binding.peer) if binding.exact else None].append(binding)

    @property
    def channels(self) -> set[str]:
        return set(self._index)

    def accounts(self, channel: str) -> set[str]:
        return set(self._index.get(channel, ())) - {WILDCARD}

    def _candidates(self, door: Door) -> list[_Binding]:
        found: list[_Binding] = []
        for account in (door.account, WILDCARD):
            by_peer = self._index.get(door.channel, {}).get(account, {})
            for key in by_peer if door.peer is None else (None, _loosely(door.peer)):
                found += (binding for binding in by_peer.get(key, ()) if binding.may_take(door))
        return sorted(found, key=lambda binding: binding.rank)

    def routes(self, door: Door) -> list[Route]:
        found = [Route(agent) for agent in door.pinned]
        for binding in self._candidates(door):
            found.append(binding.route)
            if binding.takes_all(door):
                return list(dict.fromkeys(found))
        return list(dict.fromkeys(found + self._default))

    def split(self, door: Door) -> list[Door]:
        """A door for each person whose direct messages may have a route of their own."""
        if not door.direct or door.peer:
            return [door]
        if door.who is Who.LISTED:
            people, rest = door.users, []
        else:
            bound = (binding.peer for binding in self._candidates(replace(door, peer=None)) if binding.exact)
            people, rest = tuple(dict.fromkeys(bound)), [door]
        return [*(replace(door, who=Who.LISTED, users=(person,), peer=person) for person in people), *rest]
