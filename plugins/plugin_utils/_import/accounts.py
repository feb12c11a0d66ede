"""A channel's accounts as OpenClaw reads them: their settings, their agents and whom they hear in private."""

from __future__ import annotations

from dataclasses import dataclass

from ...module_utils._core.config_diff import KeyPath
from ...module_utils._core.config_keys import dig
from .._channels.channel import Channel
from .._inventory.model import Data
from .._plan.doors import WILDCARD
from .._plan.routing import agents_named_in
from .draft import Draft, Kind, UnfitError, as_list, as_read, openclaw_id

DEFAULT = "default"
_POLICIES = {
    "dmPolicy": ("pairing", "allowlist", "open", "disabled"),
    "groupPolicy": ("allowlist", "open", "disabled"),
}


@dataclass(frozen=True)
class Account:
    channel: Channel
    name: str
    # The channel's own, for an account that has no entry.
    path: KeyPath
    # With the access keys that it inherits.
    keys: Data
    agent: str
    dm_users: list[str]

    @property
    def rooms(self) -> dict[str, Data]:
        listed = dig(self.keys, self.channel.rooms_key)
        return {key: dig(listed, key) for key in listed}


def access_keys(channel: Channel) -> tuple[str, ...]:
    """Those that our key replaces. An account has them from the channel unless it sets them."""
    general = (*_POLICIES, "allowFrom", "allowBots", channel.rooms_key)
    return tuple(dict.fromkeys((*general, *channel.shape.fallback, *channel.importing.own_keys)))


def user_ids(channel: Channel, listed: object) -> list[str]:
    """Without the wildcard."""
    users = [channel.importing.user(str(one).strip()) for one in as_list(listed) if one != WILDCARD]
    if (entry := as_read(channel.entry, {"dm_users": users})) is None:
        raise UnfitError("a user is not given by its ID")
    return sorted(entry["dm_users"] or [])


def close(draft: Draft, channel: Channel, path: KeyPath, opening: str, now: str, kind: Kind = Kind.TIGHTENED) -> None:
    if not channel.importing.closes:
        raise UnfitError(f"it {opening}")
    draft.note(kind, path, f"{opening}. {now}")


def bindings_of(draft: Draft, channel: Channel, account: str | None = None) -> dict[int, Data]:
    return {
        index: binding
        for index, binding in enumerate(draft.config.get("bindings", []))
        if (match := dig(binding, "match")).get("channel") == channel.name
        and (account is None or match.get("accountId") == WILDCARD or account == _id(match.get("accountId")))
    }


def _id(account: object) -> str:
    return openclaw_id(account or DEFAULT)


def _agent_of(draft: Draft, channel: Channel, account: str, keys: Data) -> str:
    bindings = list(bindings_of(draft, channel, account).values())
    if any(binding.keys() - {"agentId", "match", "type", "comment"} for binding in bindings) or any(
        binding.get("type", "route") != "route" for binding in bindings
    ):
        raise UnfitError(f"a binding of the account {account} has settings of its own")
    agents: set[str | None] = {*(openclaw_id(binding.get("agentId")) for binding in bindings), *agents_named_in(keys)}
    scopes = [{key: str(b["match"][key]) for key in b["match"].keys() - {"channel", "accountId"}} for b in bindings]
    rooms = dig(keys, channel.rooms_key)
    if {} not in scopes and not (rooms and all({f"{channel.shape.noun}Id": room} in scopes for room in rooms)):
        agents.add(draft.owner)
    if len(agents) > 1 or (agent := agents.pop()) not in draft.agents:
        raise UnfitError(f"the account {account} does not belong to exactly one agent")
    return str(agent)


def _paired(draft: Draft, channel: Channel, name: str, path: KeyPath) -> list[str]:
    key = f"{channel.name}.dm_users"
    draft.note(Kind.TIGHTENED, path, f"let people ask to be paired. Now only those in {key} are heard")
    if draft.paired is not None:
        if found := user_ids(channel, dig(draft.paired, channel.name).get(name)):
            draft.note(Kind.TRANSLATED, path, f"had paired {', '.join(found)}, now in {key}")
        return found
    # OpenClaw makes the first person who is paired an owner.
    owners = (str(owner).partition(":") for owner in as_list(draft.get("commands", "ownerAllowFrom")))
    found = user_ids(channel, [user for where, _colon, user in owners if where == channel.name])
    guess = f", where the owner {', '.join(found)} now is" if found else ""
    text = f"paired people by asking, and the config does not list them. Add them to {key}{guess}"
    draft.note(Kind.TO_DO, path, f"{text}. An import from the host finds them")
    return found


def _dm_users(draft: Draft, channel: Channel, name: str, path: KeyPath, keys: Data) -> list[str]:
    path, policy, listed = (*path, "dmPolicy"), keys["dmPolicy"], as_list(keys.get("allowFrom"))
    if policy == "disabled":
        return []
    if WILDCARD in listed or (policy == "open" and not listed):
        close(draft, channel, path, "lets anyone write", f"Now only those in {channel.name}.dm_users can")
    users = sorted({*user_ids(channel, listed), *(_paired(draft, channel, name, path) if policy == "pairing" else ())})
    if not users and policy == "pairing" and draft.paired is not None:
        draft.note(Kind.TO_DO, path, f"has paired nobody yet. Add yourself to {channel.name}.dm_users")
    return users


def _keys(draft: Draft, channel: Channel, own: Data) -> Data:
    general = dig(draft.config, "channels", channel.name)
    usual = {"dmPolicy": "pairing", "groupPolicy": draft.get("channels", "defaults", "groupPolicy") or "allowlist"}
    shared = dig(general, "accounts", DEFAULT) if channel.importing.inherits_default else {}
    inherited = {key: general[key] for key in access_keys(channel) if key in general}
    inherited |= {key: shared[key] for key in shared.keys() - {"enabled", "name", *channel.importing.own_keys}}
    keys = usual | inherited | own
    if {**dig(general, "dm"), **dig(own, "dm")}.get("enabled") is False:
        keys["dmPolicy"] = "disabled"
    return keys


def _account(draft: Draft, channel: Channel, name: str, path: KeyPath) -> Account:
    keys = _keys(draft, channel, dig(draft.config, *path) if path[2:] else {})
    if False in (draft.get(*path[:2], "enabled"), keys.get("enabled")):
        raise UnfitError(f"the account {name} is switched off")
    if any(keys[key] not in known for key, known in _POLICIES.items()):
        raise UnfitError(f"the account {name} has a policy that we do not know")
    agent = _agent_of(draft, channel, name, keys)
    return Account(channel, name, path, keys, agent, _dm_users(draft, channel, name, path, keys))


def accounts_of(draft: Draft, channel: Channel) -> list[Account]:
    root = ("channels", channel.name)
    listed = dig(draft.config, *root, "accounts")
    paths: dict[str, KeyPath] = {_id(name): (*root, "accounts", name) for name in listed}
    if len(paths) < len(listed):
        raise UnfitError("to OpenClaw two of its accounts have one name")
    in_config = any(draft.get(*root, token.key) for token in channel.tokens.values())
    if not paths or in_config or draft.old_variables.intersection(channel.importing.variables.values()):
        paths.setdefault(DEFAULT, root)
    accounts = [_account(draft, channel, name, path) for name, path in paths.items()]
    if len({account.agent for account in accounts}) < len(accounts):
        raise UnfitError("an agent has several bots")
    if clash := next((one.agent for one in accounts if one.agent != one.name and one.agent in paths), None):
        raise UnfitError(f"the account {clash} is named after another account's agent")
    if bindings_of(draft, channel).keys() - {index for name in paths for index in bindings_of(draft, channel, name)}:
        raise UnfitError("a binding names an account that the config does not have")
    return accounts
