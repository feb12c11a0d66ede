"""The Bot API under /bot<token>, and the tests' controls under /lab."""

import asyncio
import html
import re
import time
from collections import defaultdict

from aiohttp import web

from lab.settings import ROUTER, TELEGRAM_PORT
from lab.telegram import world
from lab.telegram.world import Bot, Json

LONGEST_TEXT = 4096
_CONFLICT = "Conflict: terminated by other getUpdates request; make sure that only one bot instance is running"


class RefusalError(Exception):
    def __init__(self, status: int, description: str) -> None:
        self.status, self.description = status, description


def _bad(why: str) -> RefusalError:
    return RefusalError(400, f"Bad Request: {why}")


def _chat_id(bot: Bot, given: Json) -> int:
    """A bot knows only the chats in which somebody has written to it."""
    wanted = str(given.get("chat_id", ""))
    if not wanted:
        raise _bad("chat_id is empty")
    if not (re.fullmatch(r"-?\d+", wanted) and bot.history(int(wanted))):
        raise _bad("chat not found")
    return int(wanted)


def _text(given: Json) -> str:
    text = str(given.get("text", ""))
    if str(given.get("parse_mode")).lower() == "html":
        text = html.unescape(re.sub(r"<[^>]*>", "", text))
    if not text.strip():
        raise _bad("message text is empty")
    if world.utf16_length(text) > LONGEST_TEXT:
        raise _bad("message is too long")
    return text


def _message(bot: Bot, given: Json, purpose: str) -> Json:
    for message in bot.history(_chat_id(bot, given)):
        if str(message["message_id"]) == str(given.get("message_id")):
            return message
    raise _bad(f"message to {purpose} not found")


def _edit(bot: Bot, given: Json) -> Json:
    message, text = _message(bot, given, "edit"), _text(given)
    if message["text"] == text:
        raise _bad(
            "message is not modified: specified new message content and reply markup are exactly the same "
            "as a current content and reply markup of the message"
        )
    message.update(text=text, edit_date=int(time.time()))
    return message


class Telegram:
    def __init__(self) -> None:
        self.bots: dict[int, Bot] = defaultdict(Bot)
        self.pollers: dict[int, web.Request] = {}

    def application(self) -> web.Application:
        app = web.Application()
        app.router.add_post("/lab/{action}", self.control)
        app.router.add_route("*", "/{path:.*}", self.api)
        return app

    def holder_of(self, token: str) -> int:
        shaped = re.fullmatch(r"(\d+):[\w-]+", token, re.ASCII)
        if not shaped:
            raise RefusalError(404, "Not Found")
        bot_id = int(shaped[1])
        if not world.is_bot(bot_id) or token != world.token_of(bot_id) or self.bots[bot_id].revoked:
            raise RefusalError(401, "Unauthorized")
        return bot_id

    async def poll(self, bot_id: int, request: web.Request, given: Json) -> list[Json]:
        """As on Telegram, it is the older of two pollers that gets the 409."""
        bot, deadline = self.bots[bot_id], time.monotonic() + int(given.get("timeout", 0))
        bot.confirm(int(given.get("offset", 0)))
        self.pollers[bot_id] = request
        try:
            while not bot.unconfirmed and time.monotonic() < deadline:
                await asyncio.sleep(0.1)
                self.holder_of(world.token_of(bot_id))
                if self.pollers.get(bot_id) is not request:
                    raise RefusalError(409, _CONFLICT)
        finally:
            if self.pollers.get(bot_id) is request:
                del self.pollers[bot_id]
        return bot.unconfirmed[: int(given.get("limit", 100))]

    def call(self, bot_id: int, method: str, given: Json) -> object:
        bot = self.bots[bot_id]
        result: object = True
        match method:
            case "getme":
                result = {**world.user(bot_id), "can_join_groups": True, "can_read_all_group_messages": True}
            case "getwebhookinfo":
                result = {"url": "", "has_custom_certificate": False, "pending_update_count": len(bot.unconfirmed)}
            case "getchat":
                result = world.chat(_chat_id(bot, given))
            case "sendmessage":
                result = bot.post(_chat_id(bot, given), bot_id, _text(given))
            case "editmessagetext":
                result = _edit(bot, given)
            case "deletemessage":
                bot.messages.remove(_message(bot, given, "delete"))
            case "sendchataction" | "setmessagereaction":
                _chat_id(bot, given)
            case "deletewebhook" if given.get("drop_pending_updates") in (True, "true"):
                bot.unconfirmed = []
            case "deletewebhook" | "setmycommands" | "deletemycommands":
                pass
            case _:
                raise RefusalError(404, "Not Found")
        return result

    async def api(self, request: web.Request) -> web.Response:
        sent = await request.json() if request.content_type == "application/json" else await request.post()
        given = {**request.query, **sent}
        token, _, method = request.match_info["path"].removeprefix("bot").partition("/")
        try:
            bot_id, method = self.holder_of(token), method.lower()
            polls = method == "getupdates"
            result = await self.poll(bot_id, request, given) if polls else self.call(bot_id, method, given)
        except RefusalError as refusal:
            body = {"ok": False, "error_code": refusal.status, "description": refusal.description}
            return web.json_response(body, status=refusal.status)
        return web.json_response({"ok": True, "result": result})

    async def control(self, request: web.Request) -> web.Response:
        given = await request.json()
        bot = self.bots[given["bot"]]
        if request.match_info["action"] == "say":
            bot.post(given["chat"], given["author"], given["text"])
        elif request.match_info["action"] == "set":
            bot.revoked = given["revoked"]
        return web.json_response({"messages": bot.messages, "polling": given["bot"] in self.pollers})


if __name__ == "__main__":
    # Cancelling ends the poll of a gateway that has gone away.
    web.run_app(
        Telegram().application(), host=ROUTER, port=TELEGRAM_PORT, shutdown_timeout=1, handler_cancellation=True
    )
