"""Telegram's users, chats and messages."""

import re
import time
from dataclasses import dataclass, field
from typing import Any

from lab.settings import ROUTER, TELEGRAM_PORT

Json = dict[str, Any]
API_ROOT = f"http://{ROUTER}:{TELEGRAM_PORT}"
OWNER, FRIEND, STRANGER = 100000001, 100000002, 100000666
BOT = 9000000001
GROUP = -1001000000001
_ENTITIES = {"bot_command": r"(?<!\S)/\w+(?:@\w+)?", "mention": r"(?<!\S)@\w+"}


def token_of(bot: int) -> str:
    return f"{bot}:{'lab-planted-telegram-':x<35}"


def is_bot(user_id: int) -> bool:
    return str(user_id).startswith("9")


def username(user_id: int) -> str:
    return f"lab{user_id}_bot" if is_bot(user_id) else f"user{user_id}"


def user(user_id: int) -> Json:
    return {"id": user_id, "is_bot": is_bot(user_id), "first_name": f"User {user_id}", "username": username(user_id)}


def chat(chat_id: int) -> Json:
    """A private chat has the ID of its person, and a group has a negative one."""
    if chat_id < 0:
        return {"id": chat_id, "type": "supergroup", "title": f"Group {-chat_id}"}
    return {"id": chat_id, "type": "private", "first_name": f"User {chat_id}", "username": username(chat_id)}


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def entities(text: str) -> list[Json]:
    return [
        {"type": kind, "offset": utf16_length(text[: found.start()]), "length": utf16_length(found[0])}
        for kind, pattern in _ENTITIES.items()
        for found in re.finditer(pattern, text)
    ]


@dataclass
class Bot:
    revoked: bool = False
    messages: list[Json] = field(default_factory=list)
    unconfirmed: list[Json] = field(default_factory=list)
    # Counted from the clock: a gateway remembers its offset for longer than this server may run.
    last_id: int = field(default_factory=lambda: int(time.time()) % 10**8 * 10)

    def post(self, chat_id: int, author: int, text: str) -> Json:
        self.last_id += 1
        message = {"message_id": self.last_id, "from": user(author), "chat": chat(chat_id), "date": int(time.time())}
        message |= {"text": text, **({"entities": found} if (found := entities(text)) else {})}
        self.messages.append(message)
        if not is_bot(author):
            self.unconfirmed.append({"update_id": self.last_id, "message": message})
        return message

    def history(self, chat_id: int) -> list[Json]:
        return [message for message in self.messages if message["chat"]["id"] == chat_id]

    def confirm(self, offset: int) -> None:
        """A negative offset counts from the end of the queue."""
        queue = self.unconfirmed
        self.unconfirmed = queue[offset:] if offset < 0 else [one for one in queue if one["update_id"] >= offset]
