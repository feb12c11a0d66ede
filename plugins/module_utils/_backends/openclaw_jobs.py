"""Keep the inventory's jobs in the running gateway's scheduler, through our plugin."""

from __future__ import annotations

import http
import http.client
import json
import os
import time

from .._core.config_diff import describe
from .._core.config_keys import dig
from .._core.errors import HostError
from .._core.names import PLUGIN_ID
from .._gateway import jobs
from .._gateway.service import Probe, refuse_foreign_listener
from .._gateway.unit import config_path, secrets_path
from .._system.files import json_object, read_text, write_file
from .._system.host import Account, Host, find_account
from .._system.module import Params

ARGUMENT_SPEC: Params = {
    "jobs": {
        "type": "list",
        "elements": "dict",
        "required": True,
        "options": {
            **{key: {"type": "str", "required": True} for key in ("agent", "name", "cron", "prompt")},
            "timezone": {"type": "str", "default": "UTC"},
            "delivery": {"type": "dict"},
        },
    },
    "reminding": {"type": "list", "elements": "str", "required": True},
    "user": {"type": "str", "default": "openclaw"},
}
# A gateway says that it is ready before it has started its plugins' services.
START_SECONDS = 90
ANSWER_SECONDS = 60
# Stands beside the scheduler's database while that may hold something of ours, so that other gateways are not asked.
IN_USE = ".openclaw/clawfleet-jobs"


class OutOfReachError(HostError):
    """The scheduler could not be asked at all."""


def _credential(config: Params, user: Account) -> str:
    auth = dig(config, "gateway", "auth")
    given = auth.get("password" if auth.get("mode") == "password" else "token")
    if isinstance(given, dict):
        given = json_object(read_text(secrets_path(user.home))).get(str(given.get("id")).lstrip("/"))
    return str(given or "").strip()


def _post(port: int, credential: str, edits: Params) -> Params:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=ANSWER_SECONDS)
    try:
        headers = {"Authorization": f"Bearer {credential}".encode()}
        connection.request("POST", f"/{PLUGIN_ID}/jobs", json.dumps(edits), headers)
        response = connection.getresponse()
        answer = json_object(response.read().decode(errors="replace"))
    except (OSError, ValueError, http.client.HTTPException):
        raise OutOfReachError("it does not answer") from None
    finally:
        connection.close()
    if response.status in (401, 403, 429):
        raise OutOfReachError("it did not take the token in clawfleet-secrets.json")
    if response.status == http.HTTPStatus.SERVICE_UNAVAILABLE:
        return {"starting": True}
    if not answer.keys() & {"jobs", "fault"}:
        raise OutOfReachError(f"it has not loaded the {PLUGIN_ID} plugin")
    return answer


def ask(host: Host, user: Account | None, **edits: object) -> Params:
    """Our jobs and reminders after the edits, and why any job was refused."""
    config = json_object(read_text(config_path(user.home))) if user else {}
    if not user or not (probe := Probe.of(config)).needs_plugin:
        raise OutOfReachError(f"its config does not have the {PLUGIN_ID} plugin")
    try:
        # Whoever listens there is given the token.
        refuse_foreign_listener(host, probe.port)
    except HostError:
        raise OutOfReachError("another process holds its port") from None
    deadline = time.monotonic() + START_SECONDS
    while (answer := _post(probe.port, _credential(config, user), edits)).get("starting"):
        if time.monotonic() > deadline:
            raise OutOfReachError("its scheduler has not started")
        time.sleep(0.5)
    if "fault" in answer:
        raise HostError(f"The gateway's scheduler failed: {answer['fault']}")
    return answer


def _record(host: Host, differing: dict[str, tuple[Params, Params]], stale: dict[str, list[str]]) -> None:
    for name, (before, after) in differing.items():
        host.change(f"job {name.removeprefix(jobs.JOB)}", *describe(before, after))
    for agent, names in stale.items():
        host.change(f"reminders of {agent}", f"{len(names)} set", "none")


def _mend(host: Host, user: Account | None, wanted: list[Params], remove: list[str], add: list[Params]) -> None:
    """A changed job is made anew, since an edit would keep whatever else was added to it."""
    answer = ask(host, user, remove=remove, add=add)
    if left := jobs.differences(answer["jobs"], wanted):
        reasons = (
            f"\n- {name.removeprefix(jobs.JOB)}: {answer['refused'].get(name, 'it is not stored as it was given')}"
            for name in left
        )
        raise HostError(f"OpenClaw did not take these jobs. Correct them in the inventory:{''.join(reasons)}")


def _note_use(host: Host, user: Account | None, *, in_use: bool) -> None:
    if not user or os.path.lexists(path := f"{user.home}/{IN_USE}") == in_use:
        return
    if host.check_mode:
        host.has_chores = True
    elif in_use:
        write_file(path, "", 0o600, user)
    else:
        os.unlink(path)


def apply(host: Host, params: Params) -> Params:
    user, wanted = find_account(params["user"]), [jobs.scheduled(job) for job in params["jobs"]]
    in_use = bool(wanted or params["reminding"])
    if not (in_use or (user and os.path.lexists(f"{user.home}/{IN_USE}"))):
        return {}
    if in_use:
        _note_use(host, user, in_use=True)
    try:
        live, answered = ask(host, user)["jobs"], True
    except OutOfReachError as error:
        # Under --check an earlier step would start it. With no jobs, nothing depends on an answer.
        if wanted and not host.check_mode:
            raise HostError(f"The gateway cannot be given its jobs, because {error}.") from None
        live, answered = [], False
    differing, stale = jobs.differences(live, wanted), jobs.stale_reminders(live, params["reminding"])
    _record(host, differing, stale)
    for name in jobs.failing(live):
        host.warnings.append(f"The last run of the job {name} failed. `sudo openclaw cron runs {name}` says why.")
    if (differing or stale) and not host.check_mode:
        replaced = [name for name, (before, _after) in differing.items() if before]
        reminders = [name for names in stale.values() for name in names]
        _mend(host, user, wanted, replaced + reminders, [after for _before, after in differing.values() if after])
    if answered and not in_use:
        _note_use(host, user, in_use=False)
    return {}
