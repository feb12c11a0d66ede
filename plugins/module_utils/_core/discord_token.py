"""What a Discord bot's token says about itself. Pure."""

from __future__ import annotations

import base64
import re


def bare(token: str) -> str:
    """People copy it along with the word that precedes it in a header."""
    return re.sub(r"^Bot\s+", "", token.strip(), flags=re.IGNORECASE)


def bot_id(token: str) -> str | None:
    """The first of a token's three parts is the bot's public ID. None for text of any other form."""
    parts = re.fullmatch(r"([A-Za-z0-9]{23,27})=*\.[\w-]+\.[\w-]+", bare(token), re.ASCII)
    decoded = base64.b64decode(parts[1] + "==") if parts and len(parts[1]) % 4 != 1 else b""
    return decoded.decode() if decoded.isdigit() else None
