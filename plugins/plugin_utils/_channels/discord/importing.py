"""Discord in a config that is imported."""

from __future__ import annotations

import re

from ..importing import Importing

IMPORTING = Importing(
    variables={"token": "DISCORD_BOT_TOKEN"},
    user=lambda entry: re.sub(r"^(user:|discord:|<@!?)|>$", "", entry),
    hears_bots=True,
    rooms_variable="discord_guilds",
    closes=True,
)
