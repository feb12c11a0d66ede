"""What an import must know about a channel's config, beyond its shape."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from .._inventory.model import Data


@dataclass(frozen=True)
class Importing:
    # By a token's key in the entry, the variable from which OpenClaw takes it for the account `default`.
    variables: Mapping[str, str] = field(default_factory=dict)
    # From a person as OpenClaw's lists may spell them, to what the entry's reader takes.
    user: Callable[[str], str] = str
    # Guarded keys, each with the value that changes nothing.
    usual: Mapping[tuple[str, ...], object] = field(default_factory=dict)
    # An account's keys that only this channel has; and from an account, more of its entry and what is left to do.
    own_keys: tuple[str, ...] = ()
    own: Callable[[Data], tuple[Data, list[str]]] = lambda _keys: ({}, [])
    # Whether a named account has the settings of the account `default` too.
    inherits_default: bool = False
    # Whether, with no room listed, the listed people are heard in any.
    hears_any_room: bool = False
    # Whether our account hears other bots in a shared room.
    hears_bots: bool = False
    # The gateway's variable that describes the rooms, unless each agent's entry does.
    rooms_variable: str | None = None
    # Whether what is open to strangers is closed, so that the bot can have our key. Otherwise it stays raw config.
    closes: bool = False
