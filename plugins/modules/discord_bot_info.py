#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: discord_bot_info
short_description: Ask Discord whether each bot can work
version_added: 0.1.0
author: The clawfleet.sandbox maintainers
description:
  - >-
    Checks each token, the message-content intent, and the bot's membership and permissions in each guild. A fault is
    reported with the switch to flip or the invite URL. Overrides on single channels are not checked.
  - It waits out rate limits, and never repeats a refused token. If Discord does not answer, that is only a warning.
  - It changes nothing, and needs nothing on the host but Python.
extends_documentation_fragment:
  - clawfleet.sandbox._common
options:
  bots:
    description: The bots to check.
    type: list
    elements: dict
    required: true
    suboptions:
      name: {description: What messages call the bot., type: str, required: true}
      secret: {description: The name of its token in O(tokens)., type: str, required: true}
      guilds: {description: "The guilds that it must be in: a name for each ID.", type: dict, default: {}}
  tokens: {description: Tokens by name., type: dict, required: true}
  api_url:
    description: Discord's API. Plain HTTP is allowed on loopback only.
    type: str
    default: https://discord.com/api/v10
  on_fault:
    description: Whether a fault fails the task, or is a warning.
    type: str
    choices: [stop, warn]
    default: stop
  timeout: {description: How many seconds all calls together may take., type: int, default: 60}
"""

EXAMPLES = r"""
- name: Check scout's bot
  clawfleet.sandbox.discord_bot_info:
    bots:
      - {name: scout, secret: scout, guilds: {"200000000000000002": commons}}
    tokens: {scout: "{{ vault_discord_scout }}"}
"""

RETURN = r"""
bots:
  description: For each bot that Discord answered for, by name, its C(id), C(invite_url) and C(faults).
  returned: success
  type: dict
"""

from ..module_utils import _discord_verdict as verdict
from ..module_utils._discord_api import API_URL, Api, BadTokenError, UnavailableError
from ..module_utils._discord_token import bare
from ..module_utils._host import Host, HostError
from ..module_utils._module import Params, run_module
from ..module_utils._names import Form, require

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


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
