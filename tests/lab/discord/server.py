"""REST under /api/v10, the gateway's WebSocket at /, and the tests' controls under /lab."""

import itertools
import time
from contextlib import suppress

from aiohttp import web

from lab.discord import world
from lab.discord.world import Bot, Json, World
from lab.settings import DISCORD_PORT, ROUTER

API = "/api/v10"
RETRY_AFTER = 1.5
_DISPATCH, _HEARTBEAT, _IDENTIFY, _RESUME, _INVALID_SESSION, _HELLO, _HEARTBEAT_ACK = 0, 1, 2, 6, 9, 10, 11
_MESSAGE_CONTENT_INTENT, _MESSAGE_CONTENT_FLAGS = 1 << 15, 3 << 18


def _error(status: int, message: str, code: int = 0) -> web.Response:
    return web.json_response({"message": message, "code": code}, status=status)


class Discord:
    def __init__(self) -> None:
        self.world = World()
        self.sessions: dict[web.WebSocketResponse, str] = {}
        self.sequence = itertools.count(1)

    def application(self) -> web.Application:
        app = web.Application()
        app.router.add_get("/", self.gateway)
        app.router.add_route("*", API + "/{path:.*}", self.rest)
        app.router.add_post("/lab/{action}", self.control)
        return app

    async def dispatch(self, socket: web.WebSocketResponse, event: str, data: Json) -> None:
        with suppress(ConnectionError):
            await socket.send_json({"op": _DISPATCH, "t": event, "s": next(self.sequence), "d": data})

    async def post(self, channel: str, author: str, content: str) -> Json:
        message = self.world.post(channel, author, content)
        for socket, bot in list(self.sessions.items()):
            if self.world.bot(bot).sees(bot, channel):
                await self.dispatch(socket, "MESSAGE_CREATE", message)
        return message

    async def identify(self, socket: web.WebSocketResponse, data: Json, url: str) -> None:
        bot = self.world.holder_of(data["token"].removeprefix("Bot "))
        if not bot:
            await socket.close(code=4004, message=b"Authentication failed.")
        elif data["intents"] & _MESSAGE_CONTENT_INTENT and not self.world.bot(bot).flags & _MESSAGE_CONTENT_FLAGS:
            await socket.close(code=4014, message=b"Disallowed intent(s).")
        else:
            ready = {"v": 10, "user": world.user(bot), "guilds": [], "session_id": bot, "resume_gateway_url": url}
            await self.dispatch(socket, "READY", {**ready, "application": {"id": bot, "flags": 0}})
            self.sessions[socket] = bot

    async def gateway(self, request: web.Request) -> web.StreamResponse:
        if self.world.down:
            return _error(503, "Service Unavailable")
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"op": _HELLO, "d": {"heartbeat_interval": 41250}})
        try:
            async for frame in socket:
                payload = frame.json()
                if payload["op"] == _HEARTBEAT:
                    await socket.send_json({"op": _HEARTBEAT_ACK})
                elif payload["op"] == _RESUME:
                    await socket.send_json({"op": _INVALID_SESSION, "d": False})
                elif payload["op"] == _IDENTIFY:
                    await self.identify(socket, payload["d"], f"ws://{request.host}")
        finally:
            self.sessions.pop(socket, None)
        return socket

    def read(self, request: web.Request, bot: str) -> object:
        match request.match_info["path"].split("/"):
            case ["gateway", *_]:
                limit = {"total": 1000, "remaining": 1000, "reset_after": 1, "max_concurrency": 1}
                return {"url": f"ws://{request.host}", "shards": 1, "session_start_limit": limit}
            case ["users", "@me", "guilds"]:
                after, held = request.query.get("after", ""), sorted(self.world.bot(bot).permissions.items())
                guilds = [{"id": key, "name": f"guild{key[-1]}", "permissions": str(bits)} for key, bits in held]
                return [guild for guild in guilds if guild["id"] > after][: int(request.query.get("limit", 200))]
            case ["users", user]:
                return world.user(bot if user == "@me" else user)
            case ["applications", "@me"] | ["oauth2", "applications", "@me"]:
                return {"id": bot, "bot_public": False, "flags": self.world.bot(bot).flags}
            case ["guilds", guild]:
                return {"id": guild, "name": f"guild{guild[-1]}", "roles": []}
            case ["channels", channel]:
                return world.channel(channel)
            case ["channels", channel, "messages", *wanted]:
                found = [message for message in reversed(self.world.messages) if message["channel_id"] == channel]
                return next((message for message in found if [message["id"]] == wanted), None) if wanted else found
            case ["applications", _, "commands"] | ["guilds", _, "channels"]:
                return []
        return None

    async def write(self, request: web.Request, bot: str) -> web.Response:
        match request.match_info["path"].split("/"):
            case ["channels", channel, "messages"]:
                return web.json_response(await self.post(channel, bot, (await request.json()).get("content", "")))
            case ["users", "@me", "channels"]:
                return web.json_response(world.channel(world.dm_channel((await request.json())["recipient_id"], bot)))
            case ["applications", _, "commands"]:
                return web.json_response(await request.json())
            case ["channels", _, "typing"] | ["channels", _, "messages", _, "reactions", *_]:
                return web.Response(status=204)
        return _error(404, "404: Not Found")

    async def answer(self, request: web.Request, bot: str | None) -> web.Response:
        if self.world.down:
            return _error(503, "Service Unavailable")
        if self.world.limited:
            self.world.limited -= 1
            body = {"message": "You are being rate limited.", "retry_after": RETRY_AFTER, "global": False}
            return web.json_response(body, status=429, headers={"Retry-After": "2"})
        if not bot:
            return _error(401, "401: Unauthorized")
        kind, _, rest = request.match_info["path"].partition("/")
        if kind == "channels" and not self.world.bot(bot).sees(bot, rest.partition("/")[0]):
            return _error(403, "Missing Access", 50001)
        if request.method != "GET":
            return await self.write(request, bot)
        found = self.read(request, bot)
        return _error(404, "404: Not Found") if found is None else web.json_response(found)

    async def rest(self, request: web.Request) -> web.Response:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        response = await self.answer(request, self.world.holder_of(token) if scheme == "Bot" else None)
        seen = {"at": time.time(), "call": f"{request.method} {request.path}", "status": response.status}
        self.world.requests.append({**seen, "agent": request.headers.get("User-Agent")})
        return response

    async def control(self, request: web.Request) -> web.Response:
        given = await request.json()
        if request.match_info["action"] == "say":
            await self.post(given["channel"], given["author"], given["content"])
        elif request.match_info["action"] == "set":
            self.world.bots = {bot: Bot(**keys) for bot, keys in given.get("bots", {}).items()}
            self.world.down, self.world.limited = given.get("down", False), given.get("limited", 0)
            self.world.requests.clear()
            for socket in list(self.sessions) if self.world.down else []:
                await socket.close(code=4000)
        state = {"messages": self.world.messages, "requests": self.world.requests}
        return web.json_response({**state, "connected": sorted(self.sessions.values())})


if __name__ == "__main__":
    web.run_app(Discord().application(), host=ROUTER, port=DISCORD_PORT, shutdown_timeout=1)
