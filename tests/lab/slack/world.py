"""Slack's one workspace: its people, apps, conversations and messages."""

import re
import time
from dataclasses import dataclass, field
from typing import Any

from lab.settings import ROUTER, SLACK_PORT

Json = dict[str, Any]
API_URL = f"http://{ROUTER}:{SLACK_PORT}/api/"
TEAM = "T0LAB00001"
OWNER, FRIEND, STRANGER = "U0OWNER001", "U0FRIEND01", "U0STRANGE1"
BOT, OTHER_BOT = "U9BOT00001", "U9BOT00002"
CHANNEL, OTHER_CHANNEL = "C0LAB00001", "C0LAB00002"
SCOPES = (
    "app_mentions:read",
    "channels:history",
    "channels:read",
    "chat:write",
    "files:read",
    "files:write",
    "groups:history",
    "groups:read",
    "im:history",
    "im:read",
    "im:write",
    "reactions:write",
    "users:read",
)
_TOKEN = re.compile(r"(xoxb|xoxp|xapp)-1-[UA](\w{9})-lab-planted-slack")


def is_bot(user_id: str) -> bool:
    return user_id.startswith("U9")


def app_id(bot: str) -> str:
    return f"A{bot[1:]}"


def bot_id(bot: str) -> str:
    """Slack gives an app's bot an ID beside that of its user."""
    return f"B{bot[1:]}"


def bot_token_of(bot: str) -> str:
    return f"xoxb-1-{bot}-lab-planted-slack"


def app_token_of(bot: str) -> str:
    return f"xapp-1-{app_id(bot)}-lab-planted-slack"


def user_token_of(person: str) -> str:
    return f"xoxp-1-{person}-lab-planted-slack"


def holder_of(token: str) -> tuple[str, str] | None:
    """The kind of a token that Slack has issued, and its user."""
    found = _TOKEN.fullmatch(token)
    return (found[1], f"U{found[2]}") if found and is_bot(f"U{found[2]}") == (found[1] != "xoxp") else None


def direct_channel(bot: str, person: str) -> str:
    return f"D{bot[1:]}{person[1:]}"


def user(user_id: str) -> Json:
    name = user_id.lower()
    profile = {"display_name": name, "real_name": name}
    return {"id": user_id, "team_id": TEAM, "name": name, "is_bot": is_bot(user_id), "profile": profile}


@dataclass
class App:
    # For "xoxb" or "xapp", the error that this token now gets, such as token_revoked.
    errors: dict[str, str] = field(default_factory=dict)
    scopes: list[str] = field(default_factory=lambda: list(SCOPES))
    # The public channels that it has not been invited to.
    outside: list[str] = field(default_factory=list)

    def is_in(self, bot: str, channel: str) -> bool:
        return channel.startswith(f"D{bot[1:]}") or (channel.startswith("C0LAB") and channel not in self.outside)

    def conversation(self, bot: str, channel: str) -> Json | None:
        if channel.startswith("C0LAB"):
            kind = {"is_channel": True, "is_im": False, "is_private": False, "is_archived": False}
            return {"id": channel, "name": channel.lower(), "is_member": self.is_in(bot, channel), **kind}
        return {"id": channel, "is_im": True, "user": f"U{channel[len(bot) :]}"} if self.is_in(bot, channel) else None


@dataclass
class Workspace:
    messages: list[Json] = field(default_factory=list)
    _last: float = 0

    def post(self, channel: str, author: str, text: str, thread: str | None = None) -> Json:
        self._last = max(time.time(), self._last + 0.001)
        message = {"type": "message", "channel": channel, "user": author, "text": text, "team": TEAM}
        message |= {"ts": f"{self._last:.6f}", **({"thread_ts": thread} if thread else {})}
        message |= {"bot_id": bot_id(author), "app_id": app_id(author)} if is_bot(author) else {}
        self.messages.append(message)
        return message

    def history(self, channel: str) -> list[Json]:
        return [message for message in self.messages if message["channel"] == channel]


def events(bot: str, message: Json) -> list[Json]:
    """A mention in a channel comes twice, and a bot is told of its own messages too."""
    direct, event = message["channel"].startswith("D"), {**message, "event_ts": message["ts"]}
    mentions = [{**event, "type": "app_mention"}] if f"<@{bot}>" in message["text"] and not direct else []
    return [{**event, "channel_type": "im" if direct else "channel"}, *mentions]
