"""How the demo and the tests act on the stand-in."""

import time
from typing import Any

from lab.discord.world import Json, channel_in
from lab.settings import DISCORD_PORT
from lab.util import wait_for
from lab.web import post


def control(action: str, **given: Any) -> Json:
    return post(DISCORD_PORT, f"/lab/{action}", given)


def new_channel(guild: str) -> str:
    return channel_in(guild, int(time.time() * 1000))


def say(channel: str, author: str, content: str) -> None:
    control("say", channel=channel, author=author, content=content)


def transcript(channel: str) -> list[tuple[str, str]]:
    messages = control("state")["messages"]
    return [(found["author"]["id"], found["content"]) for found in messages if found["channel_id"] == channel]


def wait_until_connected(*bots: str) -> None:
    wait_for("the bots to connect", lambda: set(bots) <= set(control("state")["connected"]), 180, pause=1)


def ask(channel: str, author: str, content: str, answerer: str) -> str:
    """Post, and wait for the next message of `answerer`."""

    def answers() -> list[str]:
        return [text for sender, text in transcript(channel) if sender == answerer]

    earlier = len(answers())
    say(channel, author, content)
    wait_for(f"an answer to {content!r}", lambda: len(answers()) > earlier, 120, pause=1)
    return answers()[earlier]
