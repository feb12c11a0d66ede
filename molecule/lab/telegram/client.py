"""How the tests act on the stand-in."""

from typing import Any

from lab.settings import TELEGRAM_PORT
from lab.telegram.world import Json
from lab.util import wait_for
from lab.web import post


def control(action: str, bot: int, **given: Any) -> Json:
    return post(TELEGRAM_PORT, f"/lab/{action}", {"bot": bot, **given})


def revoke(bot: int) -> None:
    control("set", bot, revoked=True)


def restore(bot: int) -> None:
    control("set", bot, revoked=False)


def say(bot: int, author: int, text: str, group: int | None = None) -> None:
    """Write to the bot in private, or in a group that it is in."""
    control("say", bot, chat=group or author, author=author, text=text)


def replies(bot: int, chat: int) -> list[str]:
    messages = control("state", bot)["messages"]
    return [found["text"] for found in messages if (found["chat"]["id"], found["from"]["id"]) == (chat, bot)]


def wait_until_polling(*bots: int) -> None:
    wait_for("the bots to poll", lambda: all(control("state", bot)["polling"] for bot in bots), 180, pause=1)


def ask(bot: int, author: int, text: str, group: int | None = None) -> str:
    """Write, and wait for the bot's next message in that chat."""
    chat = group or author
    earlier = len(replies(bot, chat))
    say(bot, author, text, group)
    wait_for(f"an answer to {text!r}", lambda: len(replies(bot, chat)) > earlier, 120, pause=1)
    return replies(bot, chat)[earlier]
