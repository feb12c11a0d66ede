"""How the tests act on the stand-in."""

from typing import Any

from lab.settings import SLACK_PORT
from lab.slack.world import Json, direct_channel
from lab.util import wait_for
from lab.web import post


def control(action: str, **given: Any) -> Json:
    return post(SLACK_PORT, f"/lab/{action}", given)


def arrange(apps: dict[str, Json] | None = None, *, down: bool = False) -> None:
    """`apps` has the fields of `App` by bot. All else is put in order."""
    control("set", apps=apps or {}, down=down)


def say(bot: str, author: str, text: str, channel: str | None = None) -> str:
    """Write to the bot in private, or in a channel. Returns the message's timestamp, which is its ID."""
    said = control("say", channel=channel or direct_channel(bot, author), author=author, text=text)
    return str(said["messages"][-1]["ts"])


def replies(bot: str, place: str, after: str = "0") -> list[str]:
    """`place` is a channel or a person, and `after` a message's timestamp."""
    channel = direct_channel(bot, place) if place.startswith("U") else place
    own = [found for found in control("state")["messages"] if (found["user"], found["channel"]) == (bot, channel)]
    return [found["text"] for found in own if float(found["ts"]) > float(after)]


def connected() -> list[str]:
    return list(control("state")["connected"])


def wait_until_connected(*bots: str) -> None:
    wait_for("the bots to connect", lambda: set(bots) <= set(connected()), 180, pause=1)


def wait_for_reply(bot: str, place: str, after: str, expect: str = "") -> str:
    def answers() -> list[str]:
        return [reply for reply in replies(bot, place, after) if expect in reply]

    wait_for(f"{bot} to say {expect!r} to {place}", lambda: bool(answers()), 120, pause=1)
    return answers()[0]


def ask(bot: str, author: str, text: str, channel: str | None = None, *, expect: str = "") -> str:
    """Write, with a mention in a channel, and wait for an answer that holds `expect`."""
    asked = say(bot, author, f"<@{bot}> {text}" if channel else text, channel)
    return wait_for_reply(bot, channel or author, asked, expect)
