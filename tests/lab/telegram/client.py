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


def say(bot: int, author: int, text: str, group: int | None = None) -> int:
    """Write to the bot in private, or in a group that it is in. Returns the message's ID."""
    return int(control("say", bot, chat=group or author, author=author, text=text)["messages"][-1]["message_id"])


def replies(bot: int, chat: int, after: int = 0) -> list[str]:
    """`after` is the ID of a message."""
    own = [found for found in control("state", bot)["messages"] if found["from"]["id"] == bot]
    return [found["text"] for found in own if found["chat"]["id"] == chat and found["message_id"] > after]


def wait_until_polling(*bots: int) -> None:
    wait_for("the bots to poll", lambda: all(control("state", bot)["polling"] for bot in bots), 180, pause=1)


def ask(bot: int, author: int, text: str, group: int | None = None, *, expect: str = "") -> str:
    """Write, and wait for an answer that holds `expect`. While a tool runs, OpenClaw first posts "Working"."""
    asked = say(bot, author, text, group)

    def answers() -> list[str]:
        return [reply for reply in replies(bot, group or author, asked) if expect in reply]

    wait_for(f"an answer to {text!r}", lambda: bool(answers()), 120, pause=1)
    return answers()[0]
