"""Discord."""

from __future__ import annotations

from ....module_utils._core.discord_token import bare, bot_id
from ....module_utils._core.names import Form
from ..._inventory import readers as r
from ..._inventory.model import Data
from ..channel import Bot, Channel, Company, Token
from ..shape import Shape
from .account import account
from .bot import guilds, known_guilds, neighbours
from .checks import check
from .importing import IMPORTING

discord_id = r.formed(Form(r"\d{17,20}", "a Discord ID of 17 to 20 digits"))
_IDS = r.list_of(discord_id)
_ENTRY: r.Fields = {"token": (r.secret, None), "guilds": (r.list_of(r.text), []), "dm_users": (_IDS, None)}
_GUILD: r.Fields = {"id": (discord_id, None), "users": (_IDS, []), "shared": (r.boolean, False)}


def _briefing(bot: Bot, company: Company) -> list[str]:
    lines = ["To post at another time, call the tool `discord_post` with a channel's ID."] if bot.rooms else []
    if bot.meets_strangers:
        lines.append(
            "Another bot hears you only if you mention it, so do that only when you need its answer. Long exchanges "
            "between bots are cut off."
        )
    if handles := [other.agent.called(f"@{name}") for name, other in neighbours(bot, company).items()]:
        lines.append(f"To mention another of your owner's bots, write {', '.join(handles)}, without the backticks.")
    return lines


def _preflight(bot: Bot, _config: Data) -> list[Data]:
    joined = {guild.id: guild.name for guild in bot.rooms}
    return [{"name": bot.place.variable, "secret": bot.secret_name("token"), "guilds": joined}]


DISCORD = Channel(
    "discord",
    "Discord",
    Shape("guild", ("guilds",), "users", "channels", ()),
    entry=r.record(_ENTRY, hints={"users": "Did you mean dm_users? A guild's go in discord_guilds."}),
    tokens={"token": Token("token", bare, bot_id)},
    rooms=guilds,
    account=account,
    # A guild has many channels, and the inventory names none of them.
    targets=("user:{}", ""),
    guarded=r"token|dangerously.*|(guilds|dm|pluralkit|botLoopProtection)\..*",
    new_bot="Make a Discord application for each agent.",
    variables={"discord_guilds": (r.mapping_of(r.record(_GUILD, required=("id",)), empty={}), {})},
    gateway_rooms=known_guilds,
    suggested={"joinIntro": False, "commands": {"native": False}, "voice": {"enabled": False}},
    # Its progress drafts call a model unasked.
    suggested_later={"streaming": {"mode": "off"}},
    check=check,
    tools=lambda bot: ["discord_post"] if bot.rooms else [],
    briefing=_briefing,
    preflight_module="discord_bot_info",
    preflight=_preflight,
    importing=IMPORTING,
)
