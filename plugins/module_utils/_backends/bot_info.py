"""Ask chat services whether the bots can work. Each channel says how."""

from __future__ import annotations

import http.client
import re
import urllib.error
import urllib.parse
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from ansible.module_utils.urls import open_url

from .._core.config_keys import dig
from .._core.errors import HostError
from .._system.files import json_object
from .._system.host import Host
from .._system.hostile import UnusableFileError, read_small_file
from .._system.module import Params

# Any other character could change the URL or the header that the token goes into.
_TOKEN = re.compile(r"[\w:.-]+", re.ASCII)
_MAX_BYTES = 2**20
_AT_ONCE = 8
_QUESTION: Params = {
    **{key: {"type": "str", "required": True} for key in ("name", "fix")},
    "url": {"type": "str"},
    "refusals": {"type": "list", "elements": "str", "default": []},
    "expects": {"type": "dict", "default": {}},
}
ARGUMENT_SPEC: Params = {
    "checks": {
        "type": "list",
        "elements": "dict",
        "required": True,
        "options": {
            **_QUESTION,
            "secret": {"type": "str", "no_log": False},
            "prefix": {"type": "str", "default": ""},
            "further": {
                "type": "list",
                "elements": "dict",
                "default": [],
                "options": {**_QUESTION, "url": {"type": "str", "required": True}},
            },
            "files": {"type": "list", "elements": "str"},
            "on_fault": {"type": "str", "choices": ["stop", "warn", "tell"], "default": "stop"},
            "switch": {"type": "str", "default": "on_fault"},
        },
        "required_one_of": [["url", "files"]],
        "required_together": [["url", "secret"]],
    },
    "tokens": {"type": "dict", "required": True, "no_log": True},
    "timeout": {"type": "int", "default": 10},
}


class Finding(NamedTuple):
    name: str
    text: str
    # Otherwise the service gave no usable answer, which says nothing about the bot.
    is_fault: bool = True


def ask(url: str, token: str, timeout: int) -> Params:
    """Its `error` is an HTTP status, the service's word, or what kept it from answering. It never quotes the URL."""
    headers = {} if "{token}" in url else {"Authorization": f"Bearer {token}"}
    options = {"headers": headers, "timeout": timeout, "follow_redirects": "none", "use_netrc": False}
    try:
        with open_url(url.replace("{token}", token), method="POST", data=b"", **options) as response:
            answer = json_object(response.read(_MAX_BYTES).decode(errors="replace"))
            scopes = response.headers.get("X-OAuth-Scopes")
    except urllib.error.HTTPError as error:
        return {"error": str(error.code)}
    except OSError as error:
        return {"error": str(getattr(error, "reason", error))}
    except (ValueError, http.client.HTTPException):
        answer = {}
    if answer.get("ok") is not True:
        return {"error": str(answer.get("error") or "an answer that is not as documented")[:80]}
    return {**answer, "error": None, "scopes": None if scopes is None else re.split(r"[, ]+", scopes)}


def unmet(expects: Params, answer: Params) -> list[str]:
    lacks: list[str] = []
    for path, wanted in expects.items():
        *parents, key = path.split(".")
        found = dig(answer, *parents).get(key)
        if isinstance(wanted, list):
            lacks += [item for item in wanted if isinstance(found, list) and item not in found]
        elif not (found if wanted is True else found == wanted):
            lacks.append(path)
    return lacks


def judge(question: Params, answer: Params) -> list[Finding]:
    if error := answer["error"]:
        refused = error in question["refusals"]
        return [Finding(question["name"], question["fix"] if refused else error, refused)]
    lacks = unmet(question["expects"], answer)
    return [Finding(question["name"], question["fix"].replace("{lacks}", ", ".join(lacks)))] if lacks else []


def filled(url: str, answer: Params) -> str:
    return re.sub(r"\{(?!token\})(\w+)\}", lambda key: urllib.parse.quote(str(answer.get(key[1], "")), safe=""), url)


def of_token(check: Params, token: str, timeout: int) -> list[Finding]:
    if not (_TOKEN.fullmatch(token) and token.startswith(check["prefix"])):
        return [Finding(check["name"], check["fix"])]
    if found := judge(check, first := ask(check["url"], token, timeout)):
        return found
    for question in check["further"]:
        found += judge(question, ask(filled(question["url"], first), token, timeout))
        # A service that is down or limits our rate is not asked a hundred times.
        if found and not found[-1].is_fault:
            break
    return found


def saved(path: str) -> Params:
    try:
        return json_object(read_small_file(path))
    except (UnusableFileError, OSError):
        return {}


def examine(check: Params, params: Params) -> list[Finding]:
    if not check["url"]:
        is_met = any(not unmet(check["expects"], saved(path)) for path in check["files"])
        return [] if is_met else [Finding(check["name"], check["fix"])]
    if (token := params["tokens"].get(check["secret"])) is None:
        raise HostError(f"{check['name']}: tokens has no {check['secret']}. Add it.")
    return of_token(check, str(token), params["timeout"])


def apply(host: Host, params: Params) -> Params:
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        results = zip(params["checks"], pool.map(lambda check: examine(check, params), params["checks"]), strict=True)
    findings = [(check, one) for check, found in results for one in found]
    host.warnings += [
        f"{one.name} could not be checked ({one.text}), so the run goes on."
        for _check, one in findings
        if not one.is_fault
    ]
    faults = [(check, one) for check, one in findings if one.is_fault]
    lines = [f"{one.name}: {one.text}" for check, one in faults if check["on_fault"] != "tell"]
    if switches := dict.fromkeys(check["switch"] for check, _one in faults if check["on_fault"] == "stop"):
        listed = "".join(f"\n- {line}" for line in lines)
        raise HostError(f"These bots cannot work. To go on all the same, set {' and '.join(switches)} to warn.{listed}")
    host.warnings += lines
    return {
        "refused": [one.name for _check, one in faults],
        "next_steps": [one.text for check, one in faults if check["on_fault"] == "tell"],
    }
