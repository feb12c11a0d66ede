"""Slack in a config that is imported."""

from __future__ import annotations

from ..importing import Importing

IMPORTING = Importing(
    variables={"bot_token": "SLACK_BOT_TOKEN", "app_token": "SLACK_APP_TOKEN"},
    usual={
        ("mode",): "socket",
        ("postAs",): "bot",
        ("dm", "groupEnabled"): False,
        ("slashCommand", "enabled"): False,
        ("dangerouslyAllowNameMatching",): False,
    },
)
