"""The three calls of Discord's REST API that tell whether a bot can work."""

from __future__ import annotations

import http.client
import json
import time
import urllib.error
from dataclasses import dataclass, field
from typing import Any

from ansible.module_utils.urls import open_url

API_URL = "https://discord.com/api/v10"
# Cloudflare turns away clients that do not name themselves in this form.
_USER_AGENT = "DiscordBot (https://galaxy.ansible.com/clawfleet/sandbox, 1)"
_PAGE = 200
_MAX_PAGES = 25
_MAX_BYTES = 2**22


class UnavailableError(Exception):
    """Discord gave no usable answer, which says nothing about the bot."""


class BadTokenError(Exception):
    pass


@dataclass
class Api:
    url: str
    # Seconds left for all calls together, waits for rate limits included.
    patience: float
    _not_before: float = field(default=0, init=False)

    def __post_init__(self) -> None:
        self._deadline = time.monotonic() + self.patience

    def _pause(self, seconds: object) -> None:
        self._not_before = time.monotonic() + max(float(str(seconds)), 0.05)

    def _request(self, token: str, path: str) -> Any:
        if max(self._not_before, time.monotonic()) >= self._deadline:
            raise UnavailableError(f"it limits our rate, or is slow, for longer than {self.patience:g} s")
        time.sleep(max(0, self._not_before - time.monotonic()))
        response = open_url(
            self.url + path,
            headers={"Authorization": f"Bot {token}"},
            http_agent=_USER_AGENT,
            follow_redirects="none",
            use_netrc=False,
            timeout=10,
        )
        if response.headers.get("X-RateLimit-Remaining") == "0":
            self._pause(response.headers.get("X-RateLimit-Reset-After", 1))
        return json.loads(response.read(_MAX_BYTES))

    def _get_patiently(self, token: str, path: str) -> Any:
        while True:
            try:
                return self._request(token, path)
            except urllib.error.HTTPError as error:
                if error.code != http.HTTPStatus.TOO_MANY_REQUESTS:
                    raise
                self._pause(error.headers.get("Retry-After") or json.loads(error.read(_MAX_BYTES))["retry_after"])

    def get(self, token: str, path: str) -> Any:
        try:
            return self._get_patiently(token, path)
        except urllib.error.HTTPError as error:
            # Never tried again: Discord bans an address that sends too many bad tokens.
            if error.code == http.HTTPStatus.UNAUTHORIZED:
                raise BadTokenError from None
            raise UnavailableError(f"it answered {error.code}") from None
        except OSError as error:
            raise UnavailableError(str(getattr(error, "reason", error))) from None
        except (ValueError, KeyError, http.client.HTTPException):
            raise UnavailableError("its answer could not be read") from None

    def guilds(self, token: str) -> list[dict[str, Any]]:
        found: list[dict[str, Any]] = []
        for _page in range(_MAX_PAGES):
            page = self.get(token, f"/users/@me/guilds?limit={_PAGE}" + (f"&after={found[-1]['id']}" if found else ""))
            found += page
            if len(page) < _PAGE:
                break
        return found
