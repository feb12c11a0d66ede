"""fleet_alerts."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...module_utils._core import alert_targets as targets
from ...module_utils._core.names import Form
from . import readers as r
from .gather import Secret
from .problems import Place

_FORMS = {
    ("fleet_alerts", "webhook"): targets.WEB_ADDRESS,
    ("fleet_alerts", "heartbeat_url"): targets.WEB_ADDRESS,
    ("fleet_alerts", "telegram", "token"): targets.BOT_TOKEN,
}
SECRETS = tuple(_FORMS)


def _test_for(form: Form) -> Callable[[str], str | None]:
    return lambda secret: "well formed" if form.matches(secret) else None


# Readers never see a secret, so its form is judged as it is gathered.
SECRET_TESTS: dict[tuple[str | None, ...], Callable[[str], str | None]] = {
    path: _test_for(form) for path, form in _FORMS.items()
}


def _secret(value: Any, place: Place) -> Secret | None:
    if not isinstance(value, Secret):
        return None
    if not (value.fault or value.bot_id or value == Secret()):
        form = next(form for path, form in _FORMS.items() if path == place.path)
        place.refuse(f"is not {form.description}", "Copy it again.")
    return value


_TELEGRAM: r.Fields = {
    "token": (_secret, None),
    "to": (r.formed(targets.CHAT), None),
    "api_url": (r.url, targets.TELEGRAM_API),
}


def _telegram(value: Any, place: Place) -> dict[str, Any] | None:
    hints = dict.fromkeys(("chat", "chat_id", "dm_users"), "Write to.")
    return None if value is False else r.record(_TELEGRAM, required=("token", "to"), hints=hints)(value, place)


_FIELDS: r.Fields = {
    "webhook": (_secret, None),
    "telegram": (_telegram, None),
    "heartbeat_url": (_secret, None),
    "disk_percent": (r.number(1, 100), targets.DISK_PERCENT),
}


def alerts(value: Any, place: Place) -> dict[str, Any] | None:
    """False leaves one host out."""
    found: dict[str, Any] | None = None if value is False else r.record(_FIELDS)(value, place)
    if found and not any(value.get(key) for key in ("webhook", "telegram", "heartbeat_url")):
        place.refuse("names nobody to tell", "Add webhook, telegram or heartbeat_url, or write `fleet_alerts: false`.")
    return found
