"""New pair tokens in a gateway's live config, which otherwise stays as it is. Pure."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

from ._config_diff import KeyPath
from ._link_keys import SPARE_TOKENS, with_tokens
from ._names import PLUGIN_ID

Data = dict[str, Any]
_SETTINGS = ("plugins", "entries", PLUGIN_ID, "config")
_PEERS = ("channels", "a2a", "peers")


def _at(config: Data, path: KeyPath) -> Data:
    return reduce(lambda inner, key: inner.get(key, {}), path, config)


def token_places(config: Data) -> set[KeyPath]:
    """Both ends of our paths. A peer from raw config has a token of its owner's."""
    settings = _at(config, _SETTINGS)
    sending = {
        (*_SETTINGS, "agents", agent, "talksTo", other)
        for agent, grants in settings.get("agents", {}).items()
        for other in grants.get("talksTo", {})
    }
    return sending | {(*_PEERS, peer) for peer in settings.get("senders", {}) if peer in _at(config, _PEERS)}


def with_new_tokens(live: Data, planned: Data, tokens: Mapping[str, Sequence[str]]) -> Data:
    config = copy.deepcopy(live)
    for place in token_places(live):
        holder = _at(config, place)
        holder.pop(SPARE_TOKENS, None)
        holder.update(with_tokens(_at(planned, place), tokens))
    return config
