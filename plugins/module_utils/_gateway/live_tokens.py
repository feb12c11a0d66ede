"""New pair tokens in a gateway's live config, which otherwise stays as it is. Pure."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from typing import Any

from .._core.config_diff import KeyPath
from .._core.config_keys import A2A_PEERS, PLUGIN_SETTINGS, dig
from .link_keys import SPARE_TOKENS, with_tokens

Data = dict[str, Any]


def token_places(config: Data) -> set[KeyPath]:
    """Both ends of our paths. A peer from raw config has a token of its owner's."""
    settings = dig(config, *PLUGIN_SETTINGS)
    sending = {
        (*PLUGIN_SETTINGS, "agents", agent, "talksTo", other)
        for agent, grants in settings.get("agents", {}).items()
        for other in grants.get("talksTo", {})
    }
    return sending | {(*A2A_PEERS, peer) for peer in settings.get("senders", {}) if peer in dig(config, *A2A_PEERS)}


def with_new_tokens(live: Data, planned: Data, tokens: Mapping[str, Sequence[str]]) -> Data:
    config = copy.deepcopy(live)
    for place in token_places(live):
        holder = dig(config, *place)
        holder.pop(SPARE_TOKENS, None)
        holder.update(with_tokens(dig(planned, *place), tokens))
    return config
