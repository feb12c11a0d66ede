"""The Web API's methods that take a bot token."""

from dataclasses import dataclass

from lab.slack import world
from lab.slack.world import App, Json, Workspace

LONGEST_TEXT = 40000
_SCOPES = {
    "auth.test": None,
    "bots.info": "users:read",
    "users.info": "users:read",
    "users.list": "users:read",
    "chat.postMessage": "chat:write",
    "chat.postEphemeral": "chat:write",
    "chat.update": "chat:write",
    "chat.delete": "chat:write",
    "conversations.open": "im:write",
    "conversations.info": "{kind}:read",
    "conversations.members": "{kind}:read",
    "conversations.history": "{kind}:history",
    "conversations.replies": "{kind}:history",
    "reactions.add": "reactions:write",
    "reactions.remove": "reactions:write",
}
KNOWN = {*_SCOPES, "apps.connections.open"}


class RefusalError(Exception):
    """Slack sends these with status 200."""

    def __init__(self, error: str, **details: str) -> None:
        self.body = {"ok": False, "error": error, **details}


@dataclass
class Call:
    workspace: Workspace
    caller: str
    app: App
    given: Json

    def conversation(self) -> Json:
        wanted = str(self.given.get("channel", ""))
        wanted = world.direct_channel(self.caller, wanted) if wanted.startswith("U") else wanted
        if not (found := self.app.conversation(self.caller, wanted)):
            raise RefusalError("channel_not_found")
        return found

    def joined(self) -> str:
        channel = str(self.conversation()["id"])
        if not self.app.is_in(self.caller, channel):
            raise RefusalError("not_in_channel")
        return channel

    def text(self) -> str:
        if not (self.given.get("text") or self.given.get("blocks")):
            raise RefusalError("no_text")
        return str(self.given.get("text", ""))[:LONGEST_TEXT]

    def message(self, key: str = "ts") -> Json:
        for message in self.workspace.history(self.joined()):
            if message["ts"] == self.given.get(key):
                return message
        raise RefusalError("message_not_found")

    def own_message(self, error: str) -> Json:
        if (message := self.message())["user"] != self.caller:
            raise RefusalError(error)
        return message

    def page(self, messages: list[Json]) -> Json:
        oldest, latest = float(self.given.get("oldest") or 0), float(self.given.get("latest") or "inf")
        ends = (oldest, latest) if self.given.get("inclusive") in (True, "true", "1") else ()
        found = [one for one in messages if oldest < float(one["ts"]) < latest or float(one["ts"]) in ends]
        return {"messages": found[: int(self.given.get("limit", 100))], "has_more": False}

    def chat(self, action: str) -> Json:
        if action == "postEphemeral":
            return {"message_ts": Workspace().post(self.joined(), self.caller, self.text())["ts"]}
        if action == "postMessage":
            message = self.workspace.post(self.joined(), self.caller, self.text(), self.given.get("thread_ts"))
        elif action == "update":
            (message := self.own_message("cant_update_message")).update(text=self.text())
        else:
            self.workspace.messages.remove(message := self.own_message("cant_delete_message"))
        return {"channel": message["channel"], "ts": message["ts"], "message": message}

    def conversations(self, action: str) -> Json:
        if action == "open":
            return {"channel": {"id": world.direct_channel(self.caller, str(self.given.get("users")))}}
        if action == "info":
            return {"channel": self.conversation()}
        history = self.workspace.history(self.joined())
        if action == "members":
            return {"members": [world.OWNER, world.FRIEND, world.STRANGER, self.caller]}
        if action == "history":
            return self.page([one for one in reversed(history) if "thread_ts" not in one])
        return self.page([one for one in history if self.given.get("ts") in (one["ts"], one.get("thread_ts"))])

    def identity(self) -> Json:
        team = {"url": "https://lab.slack.test/", "team": "Lab", "team_id": world.TEAM, "is_enterprise_install": False}
        bot = {"bot_id": world.bot_id(self.caller)} if world.is_bot(self.caller) else {}
        return {"user": self.caller.lower(), "user_id": self.caller, **team, **bot}

    def require_scope(self, method: str) -> None:
        kind = "im" if str(self.given.get("channel")).startswith("D") else "channels"
        if (scope := (_SCOPES[method] or "").format(kind=kind)) and scope not in self.app.scopes:
            raise RefusalError("missing_scope", needed=scope, provided=",".join(self.app.scopes))

    def answer(self, method: str) -> Json:
        self.require_scope(method)
        result: Json = {}
        match method.split("."):
            case ["auth", _]:
                result = self.identity()
            case ["bots", _]:
                bot = f"U{str(self.given.get('bot'))[1:]}"
                if not world.is_bot(bot):
                    raise RefusalError("bot_not_found")
                result = {"bot": {"id": world.bot_id(bot), "app_id": world.app_id(bot), "user_id": bot}}
            case ["users", "info"]:
                result = {"user": world.user(str(self.given.get("user")))}
            case ["users", "list"]:
                result = {"members": [world.user(one) for one in (world.OWNER, world.FRIEND, world.STRANGER)]}
            case ["chat", action]:
                result = self.chat(action)
            case ["conversations", action]:
                result = self.conversations(action)
            case ["reactions", _]:
                self.message("timestamp")
        return result
