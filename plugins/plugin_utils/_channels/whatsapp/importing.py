"""WhatsApp in a config that is imported."""

from __future__ import annotations

import re

from ..._inventory.model import Data
from ..importing import Importing


def _number(entry: str) -> str:
    """To OpenClaw the digits start with the country's code, with a + or without."""
    return re.sub(r"^(?:whatsapp:)?(\d+)(?:@s\.whatsapp\.net)?$", r"+\1", entry)


def _self_chat(keys: Data) -> tuple[Data, list[str]]:
    if keys.get("dmPolicy") == "disabled" or keys.get("selfChatMode") is False:
        return {}, []
    if keys.get("selfChatMode"):
        return {"self_chat": True}, []
    return {}, ["also heard the linked phone's chat with itself. If you write there, set whatsapp.self_chat: true"]


IMPORTING = Importing(
    user=_number, own_keys=("selfChatMode",), own=_self_chat, inherits_default=True, hears_any_room=True
)
