"""What bot_info asks Slack about a bot."""

from __future__ import annotations

from collections.abc import Iterator

from ..._inventory.model import Data
from ..channel import Bot

API_URL = "https://slack.com/api/"
_APPS = "https://api.slack.com/apps"
_BAD_TOKEN = [
    *("invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive", "not_allowed_token_type"),
    "missing_scope",
]


def _scopes(bot: Bot) -> list[str]:
    direct = ["im:history", "im:write"] if bot.dm_users else []
    return ["chat:write", "users:read", *direct, *(["app_mentions:read", "channels:history"] if bot.rooms else [])]


def _further(bot: Bot, api: str) -> Iterator[Data]:
    yield {
        "name": bot.place.at("bot_token").variable,
        "url": f"{api}/auth.test",
        "expects": {"scopes": _scopes(bot)},
        "fix": f"It lacks {{lacks}}. At {_APPS}, add that under OAuth & Permissions, and reinstall the app.",
    }
    # With another app's token, this agent would be handed that app's messages.
    if app := bot.token("app_token").bot_id:
        yield {
            "name": bot.place.at("app_token").variable,
            "url": f"{api}/bots.info?bot={{bot_id}}",
            "expects": {"bot.app_id": app},
            "fix": f"It is of the app {app}, and bot_token is of another. Take both from the same app.",
        }
    for room in bot.rooms:
        yield {
            "name": room.place.variable,
            "url": f"{api}/conversations.info?channel={room.id}",
            "refusals": ["channel_not_found", "missing_scope"],
            "expects": {"channel.is_member": True},
            "fix": f"The bot is not in {room.id}, or may not see it. Check the ID and the app's scopes, and write "
            "/invite and the bot's name there.",
        }


def preflight(bot: Bot, _config: Data) -> list[Data]:
    api = bot.gateway.settings["openclaw_environment"].get("SLACK_API_URL") or API_URL
    # An address that is a secret has no place in a plan.
    if not isinstance(api, str):
        return []
    api = api.strip().rstrip("/")

    def check(key: str, prefix: str, method: str, fix: str) -> Data:
        return {
            "name": bot.place.at(key).variable,
            "secret": bot.secret_name(key),
            "prefix": prefix,
            "url": f"{api}/{method}",
            **bot.on_fault,
            "refusals": _BAD_TOKEN,
            "fix": f"Slack does not take it. It starts with {prefix}. At {_APPS}, open the app and {fix}.",
        }

    copy = "copy the Bot User OAuth Token from OAuth & Permissions"
    make = "make an App-Level Token with the scope connections:write under Basic Information"
    return [
        {**check("bot_token", "xoxb-", "auth.test", copy), "further": list(_further(bot, api))},
        # This only hands out an address. A connection would take messages from the gateway's.
        check("app_token", "xapp-", "apps.connections.open", make),
    ]
