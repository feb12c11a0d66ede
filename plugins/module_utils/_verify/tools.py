"""Ask the running gateway which tools it gives each agent, and compare them with the plan's."""

from __future__ import annotations

import http.client
import json
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import urlencode

from .._system.files import json_object, read_text
from .checks import REPAIR, Check, holds
from .rules import at

Data = dict[str, Any]
_AREA = "tools"
_ASKED = "the gateway says which tools it has"
# Tool Search shows the agent's other tools through these.
_SEARCH = {"tool_search", "tool_describe", "tool_call"}
# A gateway that has just started first loads the code that builds tools.
_SECONDS = 120


def _is_planned(tool: Data, planned: list[str]) -> bool:
    name, plugin = tool["name"], tool.get("plugin")
    return (
        any(fnmatchcase(name, entry) for entry in planned)
        or (name in _SEARCH and bool(planned))
        or (plugin is not None and (plugin in planned or "group:plugins" in planned))
    )


def judge(seen: Data, guard: Data) -> list[Check]:
    """`seen` is the gateway's answer, and `guard` the agent's part of the planned config."""
    extra = sorted({tool["name"] for tool in seen["tools"] if not _is_planned(tool, guard["tools"])})
    others = sorted(set(seen["runtimes"]) - {"openclaw"})
    faults = {
        "it has no tool beyond the plan": extra and f"The gateway offers it {', '.join(extra)}.",
        "Code Mode is off, unless the inventory asks for it": seen["codeMode"]
        and not guard.get("codeMode")
        and "A model that prefers Code Mode gets its tool exec, which runs JavaScript in the gateway.",
    }
    if not guard["contained"]:
        return [
            Check(_AREA, what, "ok", "note", cause) if cause else Check(_AREA, what, "ok", "pass")
            for what, cause in faults.items()
        ]
    admits_all = _is_planned({"name": "clawfleet_unlisted"}, guard["tools"])
    refused, stopped = (str(seen.get(key)).startswith("Refused by clawfleet") for key in ("refusal", "turnRefusal"))
    faults |= {
        "its turns are sandboxed": not seen["sandboxed"] and "The gateway would run its tools on the host.",
        "OpenClaw itself runs its turns": others and f"{', '.join(others)} would, with tools of its own on the host.",
        "a turn in another runtime is refused": not stopped and "A session could switch to a program on the host.",
        "the gateway runs no git in its workspace": seen["runsGit"]
        and "A repository there could run commands on the host.",
        "a call of any other tool is refused": not (refused or admits_all) and "The clawfleet plugin let one pass.",
    }
    return [holds(_AREA, what, not cause, str(cause)) for what, cause in faults.items()]


def foreign_server_checks(seen: Data, guards: Data, agent: str) -> list[Check]:
    """This holds for an unsandboxed agent too."""
    theirs = {name for other, guard in guards.items() if other != agent for name in guard.get("mcp", [])}
    if not theirs:
        return []
    started = sorted(theirs.intersection(seen.get("mcpServers", theirs)))
    return [holds(_AREA, "it has no other agent's MCP server", not started, f"Its turns start {', '.join(started)}.")]


def credential(live: Data) -> str | None:
    """The gateway's token or password, unless raw config keeps it somewhere that only OpenClaw reads."""
    auth = at(live, "gateway.auth") or {}
    given = auth.get("password" if auth.get("mode") == "password" else "token")
    if not isinstance(given, dict):
        return given if isinstance(given, str) else None
    path = str(at(live, "secrets.providers.clawfleet.path"))
    # The gateway's user can change the config, and root must not read another file for it.
    if given.get("provider") != "clawfleet" or not path.endswith("/clawfleet-secrets.json"):
        return None
    found = json_object(read_text(path)).get(str(given.get("id")).lstrip("/"))
    return found if isinstance(found, str) else None


def ask_plugin(port: int, secret: str | None, route: str, **query: str) -> tuple[int, bytes]:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=_SECONDS)
    try:
        headers = {"Authorization": f"Bearer {secret}".encode()} if secret else {}
        connection.request("GET", f"/clawfleet/{route}?{urlencode(query)}", headers=headers)
        response = connection.getresponse()
        return response.status, response.read(2**20)
    finally:
        connection.close()


def _unproven(cause: str, fix: str | None = None) -> list[Check]:
    return [Check(_AREA, _ASKED, "ok", "unproven", cause, fix)]


def tool_checks(planned: Data, secret: str | None, agent: str) -> list[Check]:
    guards = at(planned, "plugins.entries.clawfleet.config.guards") or {}
    if not (guard := guards.get(agent)):
        return _unproven("openclaw_config turns the clawfleet plugin off.")
    try:
        status, body = ask_plugin(int(at(planned, "gateway.port")), secret, "tools", agent=agent)
    except (OSError, ValueError, http.client.HTTPException):
        return [holds(_AREA, _ASKED, False, "It does not answer.")]
    if status in (401, 403, 429):
        return _unproven("It did not take the token in clawfleet-secrets.json.", REPAIR)
    try:
        seen = json.loads(body)
    except ValueError:
        # OpenClaw answers an unknown path with a web page.
        seen = {}
    if "tools" in seen:
        return judge(seen, guard) + foreign_server_checks(seen, guards, agent)
    cause = f"It could not tell: {seen['fault']}." if "fault" in seen else "It has not loaded the clawfleet plugin."
    return [holds(_AREA, _ASKED, False, cause)]
