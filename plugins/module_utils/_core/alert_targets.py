"""What the places that alerts go to may look like. The plan and the module check the same."""

from __future__ import annotations

from .names import Form

WEB_ADDRESS = Form(
    r"https?://([A-Za-z0-9.-]+|\[[0-9A-Fa-f:]+\])(:\d{1,5})?([/?][!-\"$-~]*)?",
    "an http or https URL with no spaces, user name or #",
)
BOT_TOKEN = Form(r"(bot)?\d+:[\w-]+", "a bot's token as BotFather gives it")
CHAT = Form(r"-?[1-9]\d{0,19}|@\w{4,32}", "a chat's numeric ID, or a public channel's @name")
TELEGRAM_API = "https://api.telegram.org"
DISK_PERCENT = 90
