"""All that the rest of the collection knows about a chat channel, and an agent's bot on one."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from .._inventory.gather import Secret
from .._inventory.model import Agent, Data, Member
from .._inventory.problems import Place
from .._inventory.readers import Fields, Reader
from .importing import Importing
from .shape import Shape

# By a room's ID, the fleet's bots in it.
Company = Mapping[str, Sequence["Bot"]]


@dataclass(frozen=True)
class Room:
    """A guild, group or channel. If it has no users, every member is heard."""

    name: str
    id: str
    users: list[str]
    shared: bool
    # Where it is described, and where the agent is put in it.
    place: Place
    joined_at: Place
    require_mention: bool = False


@dataclass(frozen=True)
class Token:
    # Its key in OpenClaw's account.
    key: str
    tidy: Callable[[str], str] = str.strip
    # The public ID of its bot, if it shows one.
    bot_id: Callable[[str], str | None] = lambda _token: None


@dataclass(frozen=True, eq=False)
class Channel:
    # OpenClaw's name for it and for its plugin, and an agent's key in the inventory.
    name: str
    title: str
    shape: Shape
    # Reads an agent's entry, which has `dm_users`, the tokens, and the rooms under the shape's key for them.
    entry: Reader
    # By their keys in the entry. The first stands for the bot.
    tokens: Mapping[str, Token]
    rooms: Callable[[Bot], list[Room]]
    # Its account in openclaw.json, apart from the tokens, direct messages and what else all channels have.
    account: Callable[[Bot, Company], Data]
    # OpenClaw's names for a person and for a room as the target of a message.
    targets: tuple[str, str]
    # A pattern for the keys, of the channel or of an account, with which raw config could admit others.
    guarded: str
    # What to do about two agents with one bot.
    new_bot: str
    # The gateway's variables for it, beside NAME_check.
    variables: Fields = field(default_factory=dict)
    # The rooms that those variables describe, which raw accounts may be in too.
    gateway_rooms: Callable[[Member], list[Room]] = lambda _gateway: []
    # Settings of the channel that raw config may change: for all releases, and for untested ones that have the keys.
    suggested: Data = field(default_factory=dict)
    suggested_later: Data = field(default_factory=dict)
    # Refuses what only this channel forbids, given all gateways and all of its bots.
    check: Callable[[Sequence[Member], Sequence[Bot], Company], None] = lambda _gateways, _bots, _company: None
    tools: Callable[[Bot], list[str]] = lambda _bot: []
    briefing: Callable[[Bot, Company], list[str]] = lambda _bot, _company: []
    # The module that asks whether its bots can work, and its items for one bot, given the final config.
    preflight_module: str = "bot_info"
    preflight: Callable[[Bot, Data], list[Data]] = lambda _bot, _config: []
    importing: Importing = field(default_factory=Importing)

    @property
    def rooms_key(self) -> str:
        return self.shape.rooms[0]

    @property
    def check_variable(self) -> str:
        return f"{self.name}_check"

    def secret_name(self, agent: str, key: str) -> str:
        """In the gateway's secrets file."""
        return f"{self.name}.{agent}" if len(self.tokens) == 1 else f"{self.name}.{agent}.{key}"


@dataclass(frozen=True, eq=False)
class Bot:
    """Its account in openclaw.json has its agent's id."""

    channel: Channel
    gateway: Member
    agent: Agent

    @property
    def entry(self) -> Data:
        return self.agent.bots[self.channel.name]

    @property
    def place(self) -> Place:
        return self.agent.place.at(self.channel.name)

    def token(self, key: str) -> Secret:
        return found if isinstance(found := self.entry[key], Secret) else Secret("is missing")

    def secret_name(self, key: str) -> str:
        return self.channel.secret_name(self.agent.id, key)

    @cached_property
    def rooms(self) -> list[Room]:
        return self.channel.rooms(self)

    @property
    def meets_strangers(self) -> bool:
        return any(room.shared for room in self.rooms)

    @property
    def dm_users(self) -> list[str]:
        """By default the users of its rooms; but a bot that strangers talk to should hold nothing private."""
        if self.entry["dm_users"] is None and not self.meets_strangers:
            return sorted({user for room in self.rooms for user in room.users})
        return sorted(self.entry["dm_users"] or [])

    @property
    def on_fault(self) -> Data:
        """The keys of an item for bot_info that say whether a refused token stops the run."""
        variable = self.channel.check_variable
        return {"on_fault": self.gateway.settings[variable], "switch": variable}

    def others_in(self, room: Room, company: Company) -> list[Bot]:
        return [other for other in company[room.id] if other.agent is not self.agent]

    def needs_mention(self, room: Room, company: Company) -> bool:
        return room.shared or room.require_mention or len(company[room.id]) > 1

    def __str__(self) -> str:
        return f"{self.agent.name}@{self.gateway.name}"
