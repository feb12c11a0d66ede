"""A channel's accounts as agents' bots: all of them, or none, since our guards cover every account."""

from __future__ import annotations

import copy
import re
from collections.abc import Sequence

from ...module_utils._core.account_names import with_accounts_renamed
from ...module_utils._core.config_diff import KeyPath, changed_paths, leaves
from ...module_utils._core.config_keys import dig
from .._channels.channel import Channel
from .._inventory.model import Data
from .._inventory.secret_marker import FROM_SECRET
from .accounts import DEFAULT, Account, access_keys, accounts_of, bindings_of
from .draft import Draft, Kind, UnfitError, openclaw_id
from .misfits import leave_out_misfits
from .rooms import translate_rooms
from .secrets import claim_secret, forget_secrets, variables_in


def _token_path(draft: Draft, account: Account, key: str) -> KeyPath:
    channel = account.channel
    own, root = ((*level, channel.tokens[key].key) for level in (account.path, account.path[:2]))
    if draft.get(*own) or (account.name == DEFAULT and draft.get(*root)):
        return own if draft.get(*own) else root
    variable = channel.importing.variables.get(key)
    if account.name != DEFAULT or variable not in draft.old_variables:
        raise UnfitError(f"the config has no {own[-1]} for the account {account.name}")
    draft.put(own, f"${{{variable}}}")
    return own


def _tokens(draft: Draft, account: Account) -> Data:
    return {key: claim_secret(draft, _token_path(draft, account, key)) for key in account.channel.tokens}


def _empty_variables(draft: Draft, channel: Channel) -> None:
    """From these OpenClaw would start a second account with the same token. A .env gives way to our empty one."""
    for name in sorted(draft.old_variables.intersection(channel.importing.variables.values())):
        if name in variables_in(draft.config):
            raise UnfitError(f"another setting needs {name}, from which OpenClaw would start the bot a second time")
        environment = draft.variables.setdefault("openclaw_environment", {})
        # A sandbox may have been given the same secret.
        if dig(environment, name).get(FROM_SECRET) not in dict(leaves(draft.agents)).values():
            forget_secrets(draft, environment.get(name))
        environment[name] = ""
        draft.note(Kind.TRANSLATED, ("openclaw_environment", name), "is now empty, or the bot would be started twice")


def _take_access_keys(draft: Draft, channel: Channel, level: KeyPath) -> None:
    tokens = (token.key for token in channel.tokens.values())
    for keys in (*((key,) for key in (*access_keys(channel), *tokens, "enabled")), ("dm", "enabled")):
        if draft.take(*level, *keys) is not None and not level[2:] and keys != ("enabled",):
            draft.note(Kind.TRANSLATED, (*level, *keys), "is now part of each bot that had it")
    for keys, usual in channel.importing.usual.items():
        if draft.get(*level, *keys) == usual:
            draft.take(*level, *keys)
            draft.note(Kind.TRANSLATED, (*level, *keys), "is left out, because that is the default")
    # To drop such a key could open more than it closes.
    for keys, _value in () if channel.importing.closes else leaves(dig(draft.config, *level)):
        if re.fullmatch(channel.guarded, ".".join(keys)):
            raise UnfitError(f"it sets {keys[0]}")


def _rename(draft: Draft, channel: Channel, accounts: Sequence[Account]) -> None:
    """Our accounts are named after their agents."""
    root, names = ("channels", channel.name), {one.name: one.agent for one in accounts if one.name != one.agent}
    chosen = openclaw_id(draft.get(*root, "defaultAccount") or DEFAULT)
    if chosen in names and (accounts[1:] or draft.get(*root, "defaultAccount")):
        draft.put((*root, "defaultAccount"), names[chosen])
        draft.note(Kind.TRANSLATED, (*root, "defaultAccount"), f"is now {names[chosen]}")
    if not names:
        return
    draft.variables.setdefault("openclaw_adopt_accounts", {})[channel.name] = names
    before, draft.config = draft.config, with_accounts_renamed(draft.config, {channel.name: names})
    for path in changed_paths(before, draft.config):
        draft.note(Kind.TRANSLATED, path, "now has the account's new name")
    if draft.get("session", "dmScope") == "per-account-channel-peer":
        text = f"files conversations under the account's name, so those on {channel.title} start afresh"
        draft.note(Kind.NOT_CARRIED, (), f"session.dmScope {text}")


def translate_channel(draft: Draft, channel: Channel) -> None:
    root = ("channels", channel.name)
    leave_out_misfits(draft, within=root)
    accounts = accounts_of(draft, channel)
    for account in accounts:
        own, to_do = channel.importing.own(account.keys)
        draft.agents[account.agent][channel.name] = {**_tokens(draft, account), "dm_users": account.dm_users, **own}
        for text in to_do:
            draft.note(Kind.TO_DO, account.path, text)
        if account.keys.get("allowBots"):
            limit = f"holds only for mentions, and for a bot in a shared {channel.shape.noun}"
            text = limit if channel.importing.hears_bots else "is now off"
            draft.note(Kind.TIGHTENED, (*account.path, "allowBots"), text)
        renamed = f"The account {account.name} is now {account.agent}, which the takeover carries into its state"
        text = f"is now openclaw_agents.{account.agent}.{channel.name}"
        draft.note(Kind.TRANSLATED, account.path, text + f". {renamed}" * (account.name != account.agent))
    rooms, extras = translate_rooms(draft, channel, accounts), {}
    for account in accounts:
        if account.path[2:]:
            # With what it has from the account `default`, whose name is about to change.
            draft.put(account.path, copy.deepcopy(account.keys))
            _take_access_keys(draft, channel, account.path)
        own = dig(draft.take(*account.path)) if account.path[2:] else {}
        extras[account.agent] = own | ({channel.rooms_key: rooms[account.agent]} if account.agent in rooms else {})
    draft.take(*root, "accounts")
    _take_access_keys(draft, channel, root)
    for index in bindings_of(draft, channel):
        # Later bindings keep their numbers, for the report.
        draft.config["bindings"][index] = None
        draft.note(Kind.TRANSLATED, ("bindings", str(index)), "is now derived, and covers all the bot's messages")
    for agent in (agent for agent, keys in extras.items() if keys):
        draft.put((*root, "accounts", agent), extras[agent])
    _rename(draft, channel, accounts)
    _empty_variables(draft, channel)
    text = "bots take commands, and read history, only from the users that are listed"
    draft.note(Kind.TIGHTENED, (), f"{channel.title}'s {text}")
