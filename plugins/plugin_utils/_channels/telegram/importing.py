"""Telegram in a config that is imported."""

from __future__ import annotations

from ..importing import Importing

IMPORTING = Importing(variables={"token": "TELEGRAM_BOT_TOKEN"})
