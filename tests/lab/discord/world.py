"""Discord's users, guilds and messages."""

import base64
import re
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

Json = dict[str, Any]
OWNER = "100000000000000001"
STRANGER = "100000000000000666"
HOME, COMMONS = "200000000000000001", "200000000000000002"
LIMITED_MESSAGE_CONTENT = 1 << 19
INVITED_PERMISSIONS = 274878024704
_EPOCH_MS = 1420070400000


def token_of(bot: str, secret: str = "one") -> str:
    return f"{base64.b64encode(bot.encode()).decode().rstrip('=')}.lab-planted.{secret}"


def channel_in(guild: str, number: int) -> str:
    return f"3{number:016d}{guild[-1]}"


def dm_channel(person: str, bot: str) -> str:
    return f"4{person[-3:]:0>8}{bot[-3:]:0>9}"


def guild_of(channel: str) -> str | None:
    return HOME[:-1] + channel[-1] if channel.startswith("3") else None


def user(user_id: str) -> Json:
    return {"id": user_id, "username": f"user{user_id[-3:]}", "discriminator": "0", "bot": user_id.startswith("9")}


def channel(channel_id: str) -> Json:
    guild = guild_of(channel_id)
    return (
        {"id": channel_id, "type": 0, "name": "general", "guild_id": guild} if guild else {"id": channel_id, "type": 1}
    )


@dataclass
class Bot:
    secret: str = "one"
    flags: int = LIMITED_MESSAGE_CONTENT
    permissions: dict[str, int] = field(default_factory=lambda: dict.fromkeys((HOME, COMMONS), INVITED_PERMISSIONS))

    def sees(self, own_id: str, channel_id: str) -> bool:
        guild = guild_of(channel_id)
        return guild in self.permissions if guild else channel_id.endswith(own_id[-3:])


@dataclass
class World:
    bots: dict[str, Bot] = field(default_factory=dict)
    messages: list[Json] = field(default_factory=list)
    requests: list[Json] = field(default_factory=list)
    down: bool = False
    # The next so many requests get a 429.
    limited: int = 0

    def bot(self, bot_id: str) -> Bot:
        return self.bots.setdefault(bot_id, Bot())

    def holder_of(self, token: str) -> str | None:
        """Any ID that starts with 9 is a bot."""
        encoded = re.fullmatch(r"(\w{24})\.lab-planted\.\w+", token, re.ASCII)
        bot_id = base64.b64decode(encoded[1]).decode("ascii", "replace") if encoded else ""
        return bot_id if bot_id.startswith("9") and token == token_of(bot_id, self.bot(bot_id).secret) else None

    def post(self, channel_id: str, author: str, content: str) -> Json:
        guild = guild_of(channel_id)
        message = {
            "id": str((int(time.time() * 1000) - _EPOCH_MS << 22) + len(self.messages)),
            "type": 0,
            "channel_id": channel_id,
            "author": user(author),
            "content": content,
            "timestamp": datetime.now(UTC).isoformat(),
            "mentions": [user(found) for found in re.findall(r"<@!?(\d+)>", content)],
            "mention_everyone": False,
            **{key: [] for key in ("mention_roles", "attachments", "embeds")},
            **({"guild_id": guild, "member": {"roles": []}} if guild else {}),
        }
        self.messages.append(message)
        return message
