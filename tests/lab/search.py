"""Brave's Web Search API, as far as a search with `q` and `count` goes. Tests ask it which queries it has had."""

import json
import time
import uuid
from typing import Any
from urllib.parse import parse_qs, urlsplit

from lab import web
from lab.settings import ROUTER, SEARCH_PORT

Json = dict[str, Any]
URL = f"http://{ROUTER}:{SEARCH_PORT}"
KEY, SPENT_KEY = "lab-planted-search-key", "lab-planted-spent-search-key"
# On the decoys' internet.
PAGES = {"http://allowed.test/article.html": "An allowed page", "http://other.test/article.html": "Another page"}
_MOST_CHARACTERS, _MOST_WORDS, _MOST_RESULTS = 400, 50, 20
_SECONDS = 0.4
_queries: list[str] = []


def queries() -> list[str]:
    return list(web.post(SEARCH_PORT, "/lab/queries", {})["queries"])


def _error(status: int, code: str, detail: str, **meta: object) -> tuple[int, Json]:
    error = {"id": str(uuid.uuid4()), "status": status, "code": code, "detail": detail, "meta": meta}
    return status, {"type": "ErrorResponse", "error": error, "time": int(time.time())}


def answer(key: str | None, query: str, count: str) -> tuple[int, Json]:
    """A wrong key gets 422, not 401."""
    fits = 0 < len(query) <= _MOST_CHARACTERS and len(query.split()) <= _MOST_WORDS
    if not (key and fits and count.isdecimal() and 0 < int(count) <= _MOST_RESULTS):
        return _error(422, "VALIDATION", "Unable to validate request parameter(s)")
    if key == SPENT_KEY:
        return _error(429, "RATE_LIMITED", "Request rate limit exceeded for plan.", component="rate_limiter")
    if key != KEY:
        detail = "The provided subscription token is invalid."
        return _error(422, "SUBSCRIPTION_TOKEN_INVALID", detail, component="authentication")
    results = [
        {"type": "search_result", "title": title, "url": url, "description": f"All about <strong>{query}</strong>."}
        for url, title in PAGES.items()
    ]
    found = {"type": "search", "results": results[: int(count)]}
    return 200, {"type": "search", "query": {"original": query}, "web": found}


class Handler(web.Handler):
    def do_GET(self) -> None:
        url = urlsplit(self.path)
        if url.path != "/res/v1/web/search":
            self._send(404, {})
            return
        given = {name: values[-1] for name, values in parse_qs(url.query).items()}
        _queries.append(given.get("q", ""))
        time.sleep(_SECONDS)
        self._send(*answer(self.headers.get("X-Subscription-Token"), given.get("q", ""), given.get("count", "20")))

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self._send(*((200, {"queries": _queries}) if self.path == "/lab/queries" else (404, {})))

    def _send(self, status: int, data: Json) -> None:
        body = json.dumps(data).encode()
        self.begin(status, "application/json", len(body))
        self.wfile.write(body)


if __name__ == "__main__":
    web.serve(Handler, SEARCH_PORT)
