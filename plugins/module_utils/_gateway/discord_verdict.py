"""What keeps a Discord bot from working, and the switch that mends it. Pure."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

PORTAL = "https://discord.com/developers/applications"
# Either of these application flags: Discord sets the second, "limited", for bots in fewer than 100 guilds.
_MESSAGE_CONTENT = 1 << 18 | 1 << 19
_ADMINISTRATOR = 1 << 3
PERMISSIONS = {
    "View Channels": 1 << 10,
    "Send Messages": 1 << 11,
    "Embed Links": 1 << 14,
    "Attach Files": 1 << 15,
    "Read Message History": 1 << 16,
    "Send Messages in Threads": 1 << 38,
}
BAD_TOKEN = f"Discord refuses its token. At {PORTAL}, open its application, then Bot, and press Reset Token."


def invite_url(application: str, guild: str | None = None) -> str:
    url = f"https://discord.com/oauth2/authorize?client_id={application}&scope=bot&permissions={sum(PERMISSIONS.values())}"
    return f"{url}&guild_id={guild}&disable_guild_select=true" if guild else url


def faults(application: Mapping[str, Any], joined: Iterable[Mapping[str, Any]], wanted: Mapping[str, str]) -> list[str]:
    """`wanted` has the inventory's name for each guild's ID."""
    found, own_id = [], str(int(application["id"]))
    if not int(application.get("flags") or 0) & _MESSAGE_CONTENT:
        found.append(
            f"It lacks the message-content intent. At {PORTAL}/{own_id}/bot, under Privileged Gateway Intents, "
            "switch on Message Content Intent and save."
        )
    held = {str(guild["id"]): int(guild["permissions"]) for guild in joined}
    for guild, name in wanted.items():
        if guild not in held:
            found.append(f"It is not in the guild {name}. Have an admin there open {invite_url(own_id, guild)}")
        elif not held[guild] & _ADMINISTRATOR and (
            lacks := [n for n, bit in PERMISSIONS.items() if not held[guild] & bit]
        ):
            found.append(
                f"In the guild {name} it lacks {', '.join(lacks)}. Switch that on for its role, under Server "
                f"Settings, Roles, Permissions, or invite it again with {invite_url(own_id, guild)}"
            )
    return found
