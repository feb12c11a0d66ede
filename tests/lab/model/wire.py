"""What the APIs have in common."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from lab.model.script import Json

KEY_PREFIX = "lab-planted-model-key"


@dataclass(frozen=True)
class Request:
    # With names in lower case.
    headers: Mapping[str, str]
    body: Json

    @property
    def bearer(self) -> str:
        scheme, _, key = self.headers.get("authorization", "").partition(" ")
        return key if scheme == "Bearer" else ""

    @property
    def key(self) -> str:
        return self.headers.get("x-api-key") or self.headers.get("x-goog-api-key") or self.bearer


@dataclass(frozen=True)
class Response:
    status: int
    content_type: str
    text: str
    # What a provider would bill, whether or not the answer says so.
    tokens: int = 0


def document(body: Json, status: int = 200) -> Response:
    return Response(status, "application/json", json.dumps(body))


def named_events(events: Iterable[Json], tokens: int) -> Response:
    text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return Response(200, "text/event-stream", text, tokens)


def halves(text: str) -> list[str]:
    """A stream's pieces, which the client must join."""
    return [piece for piece in (text[: len(text) // 2], text[len(text) // 2 :]) if piece]
