"""All that the broker does. No path, query or body is passed on: each is written anew."""

from __future__ import annotations

import hmac
import json
import re
import secrets
import socket
import threading
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import quote

from . import engine, policy
from .engine import Answer
from .names import LABEL, asked_mounts
from .pins import pinned
from .policy import Data
from .wire import RefusalError, Request

_KEY = secrets.token_bytes(32)
_starting = threading.Lock()


def _missing(kind: str, name: str) -> RefusalError:
    """OpenClaw and Docker's client look for these very words."""
    return RefusalError(f"No such {kind}: {name}", 404)


def _ticket(command: str) -> str:
    """Root's commands in a sandbox have ids too, so the caller's are signed."""
    return command + hmac.digest(_KEY, command.encode(), "sha256").hex()


@dataclass(frozen=True)
class Exchange:
    request: Request
    description: Data
    caller: socket.socket

    def _call(self, method: str, path: str, body: object = None) -> Answer:
        return engine.call(method, self.request.version + path, body)

    def _own(self, name: str) -> Data:
        answer = self._call("GET", f"/containers/{name}/json")
        if answer.status != 200:
            raise _missing("container", name)
        found: Data = answer.data
        if LABEL not in (found["Config"]["Labels"] or {}):
            raise RefusalError(f"{name} is not a container that the broker made")
        return found

    def _described(self, name: str) -> Data:
        """Its agent may have lost a mount since it was made, or have been revoked."""
        found = self._own(name)
        policy.sandbox_for(self.description, found["Config"]["Labels"], policy.mounts_of(found))
        return found

    def _command(self, ticket: str) -> str:
        if not hmac.compare_digest(_ticket(ticket[:64]), ticket):
            raise RefusalError("the broker did not make that command")
        return f"/exec/{ticket[:64]}"

    def _bodies(self) -> list[Data]:
        return [one["body"] for one in self.description["sandboxes"]]

    def about_docker(self, what: str) -> Answer:
        return Answer.of({}) if what == "info" else self._call(self.request.method, f"/{what}")

    def image(self, name: str) -> Answer:
        if name not in (body["Image"] for body in self._bodies()):
            raise _missing("image", name)
        return self._call("GET", f"/images/{quote(name, safe='/:@')}/json")

    def network(self, name: str) -> Answer:
        described = name in (body["HostConfig"]["NetworkMode"] for body in self._bodies())
        if not described or (answer := self._call("GET", f"/networks/{name}")).status != 200:
            raise _missing("network", name)
        return Answer.of({key: answer.data[key] for key in ("Id", "Name", "Driver", "Internal")})

    def other_object(self, kind: str, name: str) -> Answer:
        """Docker's client tries each kind of object for a name that is no container's."""
        raise _missing(kind, name)

    def containers(self) -> Answer:
        try:
            filters = json.loads(self.request.query.get("filters", "{}"))
            filters["label"] = dict.fromkeys([*filters.get("label", []), LABEL], True)
        except (ValueError, TypeError, AttributeError, RecursionError):
            raise RefusalError("the filters are malformed", 400) from None
        every = int("all" in self.request.query)
        return self._call("GET", f"/containers/json?all={every}&filters={quote(json.dumps(filters))}")

    def inspect(self, name: str) -> Answer:
        """OpenClaw compares the sources with those that it asked for."""
        found = self._own(name)
        return Answer.of({**found, "Mounts": asked_mounts(found)})

    def create(self) -> Answer:
        name = self.request.query.get("name", "")
        body, mounts = policy.container(self.description, name, self.request.body)
        body = policy.with_pins(body, mounts, secrets.token_hex(16))
        with pinned(mounts, body["HostConfig"]):
            return self._call("POST", f"/containers/create?name={name}", body)

    def start(self, name: str) -> Answer:
        found = self._described(name)
        with _starting, pinned(policy.mounts_of(found), found["HostConfig"]):
            return self._call("POST", f"/containers/{found['Id']}/start")

    def pause(self, name: str, verb: str) -> Answer:
        return self._call("POST", f"/containers/{self._own(name)['Id']}/{verb}")

    def remove(self, name: str) -> Answer:
        return self._call("DELETE", f"/containers/{self._own(name)['Id']}?force={int('force' in self.request.query)}")

    def new_command(self, name: str) -> Answer:
        body = policy.command(self.request.body)
        answer = self._call("POST", f"/containers/{self._described(name)['Id']}/exec", body)
        return Answer.of({"Id": _ticket(answer.data["Id"])}, 201) if answer.status == 201 else answer

    def run_command(self, ticket: str) -> Answer | None:
        path, body = f"{self._command(ticket)}/start", {"Detach": False, "Tty": self.request.body.get("Tty") is True}
        return engine.attach(self.caller, self.request.version + path, body, self.request.rest)

    def resize(self, ticket: str) -> Answer:
        height, width = (quote(self.request.query.get(key, ""), safe="") for key in "hw")
        return self._call("POST", f"{self._command(ticket)}/resize?h={height}&w={width}")

    def command_state(self, ticket: str) -> Answer:
        return self._call("GET", f"{self._command(ticket)}/json")


_NAME, _TICKET = r"([A-Za-z0-9][\w.-]{0,127})", r"([0-9a-f]{64,128})"
_ROUTES: dict[str, Callable[..., Answer | None]] = {
    r"(?:GET|HEAD) /(_ping|version|info)": Exchange.about_docker,
    r"GET /images/(.+)/json": Exchange.image,
    rf"GET /networks/{_NAME}": Exchange.network,
    rf"GET /(volume|plugin)s/{_NAME}(?:/json)?": Exchange.other_object,
    r"GET /containers/json": Exchange.containers,
    rf"GET /containers/{_NAME}/json": Exchange.inspect,
    r"POST /containers/create": Exchange.create,
    rf"POST /containers/{_NAME}/start": Exchange.start,
    rf"POST /containers/{_NAME}/(pause|unpause)": Exchange.pause,
    rf"DELETE /containers/{_NAME}": Exchange.remove,
    rf"POST /containers/{_NAME}/exec": Exchange.new_command,
    rf"POST /exec/{_TICKET}/start": Exchange.run_command,
    rf"POST /exec/{_TICKET}/resize": Exchange.resize,
    rf"GET /exec/{_TICKET}/json": Exchange.command_state,
}


def answer(exchange: Exchange) -> Answer | None:
    """None once a command's streams have taken the connection over."""
    for pattern, route in _ROUTES.items():
        if found := re.fullmatch(pattern, f"{exchange.request.method} {exchange.request.path}", re.ASCII):
            return route(exchange, *found.groups())
    raise RefusalError("OpenClaw's sandboxes do not need that")
