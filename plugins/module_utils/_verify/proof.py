"""What an upgraded gateway must show before it stays. No model is asked, so a provider's outage changes nothing."""

from __future__ import annotations

import http.client
import json
import secrets
from collections.abc import Callable, Iterator
from typing import Any

from .._core.config_keys import PLUGIN_SETTINGS, dig
from .._system.files import json_object
from .budget import COUNTED, budget_checks
from .rules import at
from .tools import ask_plugin, credential, tool_checks

Data = dict[str, Any]
# Given an agent and a message, what the command line prints of that turn.
Say = Callable[[str, str], str]


def _message_faults(config: Data, agent: str, say: Say) -> Iterator[str]:
    word = secrets.token_hex(16)
    try:
        _status, body = ask_plugin(int(at(config, "gateway.port")), credential(config), "proof", word=word)
    except (OSError, http.client.HTTPException):
        body = b""
    if (faults := json_object(body.decode(errors="replace")).get("faults")) is None:
        yield "our plugin does not answer"
    elif faults:
        yield from map(str, faults)
    elif f"echo-{word}" not in (said := say(agent, word)):
        yield f"a message to {agent} did not come back: {json.dumps(said[-300:])}"


def faults(config: Data, say: Say, warn: Callable[[str], None]) -> list[str]:
    agents, secret = sorted(dig(config, *PLUGIN_SETTINGS, "guards")), credential(config)
    if not (agents and secret):
        warn("The upgrade was checked only for health, because the gateway lacks our plugin or a token that we know.")
        return []
    checks = (
        (agent, check)
        for agent in agents
        for check in (*tool_checks(config, secret, agent), *budget_checks(config, secret, agent))
        # That one is about the day so far, and so about the release before.
        if check.attempt != COUNTED
    )
    failed = [f"{agent}: {check.cause}" for agent, check in checks if check.verdict in ("fail", "unproven")]
    return failed or list(_message_faults(config, agents[0], say))
