"""Ask chat services whether they take the bots' tokens. Each channel says how."""

from __future__ import annotations

import http.client
import re
import urllib.error
from concurrent.futures import ThreadPoolExecutor

from ansible.module_utils.urls import open_url

from .._core.errors import HostError
from .._system.files import json_object
from .._system.host import Host
from .._system.module import Params

# Any other character could change the URL or the header that the token goes into.
_TOKEN = re.compile(r"[\w:.-]+", re.ASCII)
_MAX_BYTES = 2**20
_AT_ONCE = 8
ARGUMENT_SPEC: Params = {
    "checks": {
        "type": "list",
        "elements": "dict",
        "required": True,
        "options": {
            **{key: {"type": "str", "required": True} for key in ("name", "url", "fix", "switch")},
            "secret": {"type": "str", "required": True, "no_log": False},
            "refusals": {"type": "list", "elements": "str", "required": True},
            "on_fault": {"type": "str", "choices": ["stop", "warn"], "default": "stop"},
        },
    },
    "tokens": {"type": "dict", "required": True, "no_log": True},
    "timeout": {"type": "int", "default": 10},
}


def trouble(url: str, token: str, timeout: int) -> str | None:
    """An HTTP status, the service's word for an error, or what kept it from answering. It never quotes the URL."""
    headers = {} if "{token}" in url else {"Authorization": f"Bearer {token}"}
    options = {"headers": headers, "timeout": timeout, "follow_redirects": "none", "use_netrc": False}
    try:
        with open_url(url.replace("{token}", token), method="POST", data=b"", **options) as response:
            answer = json_object(response.read(_MAX_BYTES).decode(errors="replace"))
    except urllib.error.HTTPError as error:
        return str(error.code)
    except OSError as error:
        return str(getattr(error, "reason", error))
    except (ValueError, http.client.HTTPException):
        answer = {}
    return None if answer.get("ok") is True else str(answer.get("error") or "an answer that is not as documented")[:80]


def apply(host: Host, params: Params) -> Params:
    def ask(check: Params) -> str | None:
        if (token := params["tokens"].get(check["secret"])) is None:
            raise HostError(f"{check['name']}: tokens has no {check['secret']}. Add it.")
        return trouble(check["url"], token, params["timeout"]) if _TOKEN.fullmatch(token) else check["refusals"][0]

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        answers = list(zip(params["checks"], pool.map(ask, params["checks"]), strict=True))
    refused = [check for check, found in answers if found in check["refusals"]]
    host.warnings += [
        f"{check['name']} could not be checked ({found}), so the run goes on."
        for check, found in answers
        if found and found not in check["refusals"]
    ]
    if stopping := [check for check in refused if check["on_fault"] == "stop"]:
        switches = " and ".join(dict.fromkeys(check["switch"] for check in stopping))
        listed = "".join(f"\n- {check['name']}: {check['fix']}" for check in refused)
        raise HostError(f"These bots cannot work. To go on all the same, set {switches} to warn.{listed}")
    host.warnings += [f"{check['name']}: {check['fix']}" for check in refused]
    return {"refused": [check["name"] for check in refused]}
