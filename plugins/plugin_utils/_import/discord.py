"""Discord accounts as agents' bots and discord_guilds: all of them, or none, since our guards cover every account."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ...module_utils._core.config_diff import KeyPath
from ...module_utils._core.config_keys import dig
from .._channels.discord.description import discord_id
from .._inventory.model import Data
from .draft import Draft, Kind, as_list, as_read, openclaw_id
from .secrets import claim_secret

DISCORD = ("channels", "discord")
# An account has these from the channel unless it sets them.
_INHERITED = ("groupPolicy", "dmPolicy", "allowFrom", "allowBots", "guilds")


class DiscordUnfitError(Exception):
    """Why our keys cannot say what the config says."""


@dataclass(frozen=True)
class _Account:
    name: str
    path: KeyPath
    agent: str
    keys: Data
    guilds: dict[str, Data]
    dm_users: list[str]


def _ids(values: object, what: str) -> list[str]:
    found = [re.sub(r"^(user:|discord:|<@!?)|>$", "", str(value)) for value in as_list(values) if value != "*"]
    if not all(as_read(discord_id, value) for value in found):
        raise DiscordUnfitError(f"{what} is not given by its ID")
    return sorted(set(found))


def _bindings(draft: Draft, account: str) -> dict[int, Data]:
    return {
        index: binding
        for index, binding in enumerate(draft.config.get("bindings", []))
        if (match := dig(binding, "match")).get("channel") == "discord"
        and (match.get("accountId") == "*" or openclaw_id(match.get("accountId") or "default") == openclaw_id(account))
    }


def _agent_of(draft: Draft, account: str, guilds: Data) -> str:
    bindings = list(_bindings(draft, account).values())
    if any(binding.keys() - {"agentId", "match", "type", "comment"} for binding in bindings):
        raise DiscordUnfitError(f"a binding of the account {account} has settings of its own")
    agents: set[str | None] = {openclaw_id(binding.get("agentId")) for binding in bindings}
    scopes = [{key: str(b["match"][key]) for key in b["match"].keys() - {"channel", "accountId"}} for b in bindings]
    if {} not in scopes and not (guilds and all({"guildId": guild} in scopes for guild in guilds)):
        agents.add(draft.owner)
    if len(agents) > 1 or (agent := agents.pop()) not in draft.agents:
        raise DiscordUnfitError(f"the account {account} does not belong to exactly one agent")
    return str(agent)


def _account(draft: Draft, name: str, path: KeyPath) -> _Account:
    general = dig(draft.config, *DISCORD)
    keys = {**{key: general[key] for key in _INHERITED if key in general}, **dig(draft.config, *path)}
    guilds = {} if keys.get("groupPolicy") == "disabled" else dig(keys, "guilds")
    if False in (general.get("enabled"), keys.get("enabled")):
        raise DiscordUnfitError(f"the account {name} is switched off")
    if "*" in guilds or (keys.get("groupPolicy") == "open" and not guilds):
        raise DiscordUnfitError(f"the account {name} does not list its guilds")
    if _ids(list(guilds), "a guild") != sorted(guilds) or any(dig(guild).get("roles") for guild in guilds.values()):
        raise DiscordUnfitError(f"the account {name} names a guild oddly, or admits people by role")
    dm_users = [] if keys.get("dmPolicy") == "disabled" else _ids(keys.get("allowFrom"), "a user")
    return _Account(name, path, _agent_of(draft, name, guilds), keys, {g: dig(guilds, g) for g in guilds}, dm_users)


def _accounts(draft: Draft) -> list[_Account]:
    paths: dict[str, KeyPath] = {name: (*DISCORD, "accounts", name) for name in dig(draft.config, *DISCORD, "accounts")}
    if not paths or (draft.get(*DISCORD, "token") and "default" not in paths):
        paths["default"] = (*DISCORD, "accounts", "default")
    accounts = [_account(draft, name, path) for name, path in paths.items()]
    if len({account.agent for account in accounts}) < len(accounts):
        raise DiscordUnfitError("an agent has several bots")
    return accounts


def _guild(draft: Draft, guild: str, present: list[_Account]) -> Data | None:
    """None where nobody could be named, for a guild that must not stay open."""
    path, lists = (*present[0].path, "guilds", guild), [account.guilds[guild].get("users") for account in present]
    users, *others = ([] if "*" in as_list(listed) else _ids(listed, "a user") for listed in lists)
    if any(other != users for other in others):
        raise DiscordUnfitError("the bots of one guild hear different users")
    exposed = [account for account in present if dig(draft.agents[account.agent], "sandbox").get("mode") != "all"]
    if exposed and not users:
        if not (users := sorted({user for account in exposed for user in account.dm_users})):
            draft.note(Kind.TO_DO, path, "let any member run host commands, so its bots ignore it. Add it with users")
            return None
        draft.note(Kind.TIGHTENED, path, "let any member run host commands, and now hears only the users of allowFrom")
    hears_bots = any(account.keys.get("allowBots") for account in present)
    public = not users and all(account.guilds[guild].get("requireMention", True) for account in present)
    shared = not exposed and (hears_bots or public)
    if shared or not users:
        who = "every member" if not users else "its users"
        draft.note(Kind.OPEN, path, f"hears {who}" + (", and is now shared: bots are heard on a mention" * shared))
    return {"id": guild, **({"users": users} if users else {}), **({"shared": True} if shared else {})}


def _guilds(draft: Draft, accounts: list[_Account]) -> dict[str, str]:
    """Each guild's name, by its ID."""
    names: dict[str, str] = {}
    for guild in dict.fromkeys(guild for account in accounts for guild in account.guilds):
        present = [account for account in accounts if guild in account.guilds]
        if entry := _guild(draft, guild, present):
            slug = str(present[0].guilds[guild].get("slug", ""))
            names[guild] = slug if re.fullmatch("[a-z][a-z-]*", slug) and slug not in names.values() else f"g{guild}"
            draft.variables.setdefault("discord_guilds", {})[names[guild]] = entry
    return names


def _policy_notes(draft: Draft, account: _Account) -> None:
    path, policy = account.path, account.keys.get("dmPolicy", "pairing")
    if policy == "pairing":
        text = "paired people by asking, and the config does not list them. Add them to discord.dm_users"
        draft.note(Kind.TO_DO, (*path, "dmPolicy"), text)
    if policy == "open" or "*" in as_list(account.keys.get("allowFrom")):
        draft.note(Kind.TIGHTENED, (*path, "dmPolicy"), "let anyone write, and now only discord.dm_users")
    if account.keys.get("groupPolicy") == "open":
        draft.note(Kind.TIGHTENED, (*path, "groupPolicy"), "heard any guild, and now only discord.guilds")
    if account.keys.get("groupPolicy") == "disabled" and account.keys.get("guilds"):
        draft.note(Kind.NOT_CARRIED, (*path, "guilds"), "had no effect, because groupPolicy is disabled")
    if account.keys.get("allowBots"):
        draft.note(Kind.TIGHTENED, (*path, "allowBots"), "holds only for mentions, and for a bot in a shared guild")


def _guild_extras(draft: Draft, account: _Account, names: dict[str, str], accounts: list[_Account]) -> Data:
    extras = {}
    for guild in (guild for guild in account.guilds if guild in names):
        own = {"requireMention": True, **account.guilds[guild]}
        shared = draft.variables["discord_guilds"][names[guild]].get("shared", False)
        derived = {"requireMention": shared or sum(guild in other.guilds for other in accounts) > 1}
        kept = {key: value for key, value in own.items() if key not in ("slug", "users") and derived.get(key) != value}
        extras[guild] = kept
    return {guild: keys for guild, keys in extras.items() if keys}


def translate_discord(draft: Draft) -> None:
    accounts = _accounts(draft)
    names, extras = _guilds(draft, accounts), {}
    for account in accounts:
        _policy_notes(draft, account)
        inherits = account.name == "default" and "token" not in account.keys
        draft.agents[account.agent]["discord"] = {
            "token": claim_secret(draft, (*(DISCORD if inherits else account.path), "token")),
            "guilds": [names[guild] for guild in account.guilds if guild in names],
            "dm_users": account.dm_users,
        }
        own = {key: value for key, value in account.keys.items() if key not in (*_INHERITED, "token", "enabled")}
        guilds = _guild_extras(draft, account, names, accounts)
        extras[account.agent] = own | ({"guilds": guilds} if guilds else {})
        renamed = f", so what names the account must now say {account.agent}" * (account.name != account.agent)
        draft.note(Kind.TRANSLATED, account.path, f"is now openclaw_agents.{account.agent}.discord{renamed}")
    for index in sorted({index for account in accounts for index in _bindings(draft, account.name)}):
        # Later bindings keep their numbers, for the report.
        draft.config["bindings"][index] = None
        draft.note(Kind.TRANSLATED, ("bindings", str(index)), "is now derived, and covers all the bot's messages")
    for key in (*_INHERITED, "token"):
        if draft.take(*DISCORD, key) is not None:
            draft.note(Kind.TRANSLATED, (*DISCORD, key), "is now part of each bot that had it")
    draft.note(
        Kind.TIGHTENED, (), "Discord's bots take commands, and read history, only from the users that are listed"
    )
    draft.take(*DISCORD, "accounts")
    draft.take(*DISCORD, "enabled")
    chosen = draft.get(*DISCORD, "defaultAccount")
    for account in accounts:
        if chosen == account.name != account.agent:
            draft.put((*DISCORD, "defaultAccount"), account.agent)
            draft.note(Kind.TRANSLATED, (*DISCORD, "defaultAccount"), f"is now {account.agent}")
    for agent, keys in extras.items():
        if keys:
            draft.put((*DISCORD, "accounts", agent), keys)
