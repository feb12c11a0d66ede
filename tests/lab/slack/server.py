"""The Web API under /api, Socket Mode at /link, and the tests' controls under /lab."""

import asyncio
import random
import time
import uuid
from collections import defaultdict
from contextlib import suppress

from aiohttp import web

from lab.settings import ROUTER, SLACK_PORT
from lab.slack import methods, world
from lab.slack.methods import Call, RefusalError
from lab.slack.world import App, Json, Workspace

ACK_SECONDS, RETRIES = 3, 3


class Slack:
    def __init__(self) -> None:
        self.workspace = Workspace()
        self.apps: dict[str, App] = defaultdict(App)
        self.tickets: dict[str, str] = {}
        self.sockets: dict[web.WebSocketResponse, str] = {}
        self.unacknowledged: set[str] = set()
        self.deliveries: set[asyncio.Task[None]] = set()
        self.down, self.limited = False, 0

    def application(self) -> web.Application:
        app = web.Application()
        app.router.add_route("*", "/api/{method}", self.api)
        app.router.add_get("/link/", self.link)
        app.router.add_post("/lab/{action}", self.control)
        return app

    def sockets_of(self, bot: str) -> list[web.WebSocketResponse]:
        return [socket for socket, holder in self.sockets.items() if holder == bot]

    async def deliver(self, bot: str, event: Json) -> None:
        """To any one of the app's connections, and again until it is acknowledged."""
        payload: Json = {"type": "event_callback", "team_id": world.TEAM, "api_app_id": world.app_id(bot)}
        payload |= {"event": event, "event_id": f"Ev{uuid.uuid4().hex[:10].upper()}", "event_time": int(time.time())}
        installed = {"team_id": world.TEAM, "user_id": bot, "is_bot": True, "is_enterprise_install": False}
        envelope = {"type": "events_api", "envelope_id": (name := str(uuid.uuid4())), "accepts_response_payload": False}
        envelope["payload"] = {**payload, "authorizations": [installed]}
        self.unacknowledged.add(name)
        for attempt in range(1 + RETRIES):
            if name in self.unacknowledged and (sockets := self.sockets_of(bot)):
                retry = {"retry_attempt": attempt, "retry_reason": "timeout" if attempt else ""}
                with suppress(ConnectionError):
                    await random.choice(sockets).send_json({**envelope, **retry})
                await asyncio.sleep(ACK_SECONDS)
        self.unacknowledged.discard(name)

    def announce(self, message: Json) -> None:
        for bot in set(self.sockets.values()):
            for event in world.events(bot, message) if self.apps[bot].is_in(bot, message["channel"]) else []:
                self.deliveries.add(task := asyncio.create_task(self.deliver(bot, event)))
                task.add_done_callback(self.deliveries.discard)

    async def link(self, request: web.Request) -> web.StreamResponse:
        if not (bot := self.tickets.pop(request.query.get("ticket", ""), None)):
            raise web.HTTPUnauthorized
        socket = web.WebSocketResponse(heartbeat=10)
        await socket.prepare(request)
        self.sockets[socket] = bot
        try:
            hello = {"num_connections": len(self.sockets_of(bot)), "connection_info": {"app_id": world.app_id(bot)}}
            await socket.send_json({"type": "hello", **hello})
            async for frame in socket:
                if frame.type is web.WSMsgType.TEXT:
                    self.unacknowledged.discard(frame.json().get("envelope_id"))
        finally:
            del self.sockets[socket]
        return socket

    def caller(self, token: str, method: str) -> str:
        if method not in methods.KNOWN:
            raise RefusalError("unknown_method", req_method=method)
        if not (holder := world.holder_of(token)):
            raise RefusalError("invalid_auth" if token else "not_authed")
        kind, user = holder
        if error := self.apps[user].errors.get(kind):
            raise RefusalError(error)
        if (kind == "xapp") != (method == "apps.connections.open"):
            raise RefusalError("not_allowed_token_type")
        return user

    def call(self, request: web.Request, caller: str, given: Json) -> Json:
        if (method := request.match_info["method"]) == "apps.connections.open":
            self.tickets[ticket := str(uuid.uuid4())] = caller
            return {"url": f"ws://{request.host}/link/?ticket={ticket}&app_id={world.app_id(caller)}"}
        result = Call(self.workspace, caller, self.apps[caller], given).answer(method)
        if method == "chat.postMessage":
            self.announce(result["message"])
        return result

    async def api(self, request: web.Request) -> web.Response:
        if self.down:
            raise web.HTTPServiceUnavailable
        if self.limited:
            self.limited -= 1
            return web.json_response({"ok": False, "error": "ratelimited"}, status=429, headers={"Retry-After": "1"})
        sent = await request.json() if request.content_type == "application/json" else await request.post()
        token = request.headers.get("Authorization", "").removeprefix("Bearer ") or str(sent.get("token", ""))
        try:
            caller = self.caller(token, request.match_info["method"])
            result = self.call(request, caller, {**request.query, **sent})
        except RefusalError as refusal:
            return web.json_response(refusal.body)
        scopes = ["connections:write"] if token.startswith("xapp") else self.apps[caller].scopes
        return web.json_response({"ok": True, **result}, headers={"x-oauth-scopes": ",".join(scopes)})

    async def control(self, request: web.Request) -> web.Response:
        given = await request.json()
        if request.match_info["action"] == "say":
            self.announce(self.workspace.post(given["channel"], given["author"], given["text"]))
        elif request.match_info["action"] == "set":
            self.apps = defaultdict(App, {bot: App(**keys) for bot, keys in given.get("apps", {}).items()})
            self.down, self.limited = given.get("down", False), given.get("limited", 0)
            for socket, bot in list(self.sockets.items()):
                if self.down or "xapp" in self.apps[bot].errors:
                    await socket.close()
        return web.json_response({"messages": self.workspace.messages, "connected": sorted(self.sockets.values())})


if __name__ == "__main__":
    web.run_app(Slack().application(), host=ROUTER, port=SLACK_PORT, shutdown_timeout=1)
