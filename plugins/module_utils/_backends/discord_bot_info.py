"""Ask Discord whether each bot can work."""

from __future__ import annotations

from .._core.discord_token import bare
from .._core.errors import HostError
from .._core.names import Form, require
from .._gateway import discord_verdict as verdict
from .._gateway.discord_api import API_URL, Api, BadTokenError, UnavailableError
from .._system.host import Host
from .._system.module import Params

API = Form(
    r"(https://[\w.-]+|http://(127(\.\d{1,3}){3}|localhost|\[::1\]))(:\d+)?(/[\w./-]*)?",
    "an https URL, or an http one on loopback",
)
TOKEN = Form(r"[\w.=+/-]+", "")
ARGUMENT_SPEC: Params = {
    "bots": {
        "type": "list",
        "elements": "dict",
        "required": True,
        "options": {
            "name": {"type": "str", "required": True},
            "secret": {"type": "str", "required": True, "no_log": False},
            "guilds": {"type": "dict", "default": {}},
        },
    },
    "tokens": {"type": "dict", "required": True, "no_log": True},
    "api_url": {"type": "str", "default": API_URL},
    "on_fault": {"type": "str", "choices": ["stop", "warn"], "default": "stop"},
    "timeout": {"type": "int", "default": 60},
}


def inspect(api: Api, token: str, guilds: dict[str, str]) -> Params:
    try:
        if not TOKEN.matches(token):
            raise BadTokenError
        user, application = api.get(token, "/users/@me"), api.get(token, "/applications/@me")
        faults = verdict.faults(application, api.guilds(token) if guilds else [], guilds)
        return {"id": str(user["id"]), "invite_url": verdict.invite_url(application["id"]), "faults": faults}
    except BadTokenError:
        return {"id": None, "invite_url": None, "faults": [verdict.BAD_TOKEN]}
    except (KeyError, TypeError, ValueError):
        raise UnavailableError("its answer is not as documented") from None


def apply(host: Host, params: Params) -> Params:
    api, bots = Api(require(API, params["api_url"], "api_url").rstrip("/"), params["timeout"]), {}
    try:
        for bot in params["bots"]:
            if bot["secret"] not in params["tokens"]:
                raise HostError(f"{bot['name']}: tokens has no {bot['secret']}. Add it.")
            bots[bot["name"]] = inspect(api, bare(str(params["tokens"][bot["secret"]])), bot["guilds"])
    except UnavailableError as error:
        unchecked = ", ".join(bot["name"] for bot in params["bots"] if bot["name"] not in bots)
        host.warnings.append(f"Discord is unavailable ({error}), so the run goes on without checking {unchecked}.")
    faults = [f"{name}: {fault}" for name, bot in bots.items() for fault in bot["faults"]]
    if faults and params["on_fault"] == "stop":
        listed = "".join(f"\n- {fault}" for fault in faults)
        raise HostError(f"These bots cannot work. To go on all the same, set discord_check to warn.{listed}")
    host.warnings += faults
    return {"bots": bots}
