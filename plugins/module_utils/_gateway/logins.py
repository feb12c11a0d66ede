"""Which providers still need a login. OpenClaw's own command takes seconds to say, so this reads its databases."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Mapping, Sequence
from typing import Any

from .._core.config_keys import dig
from .._system.host import Account, Host, output_tail
from .agent_state import SHARED_DATABASE

# It runs as the gateway's user, who can write there, and no credential leaves it.
_READ = """
import json, os, pathlib, sqlite3, sys
found = []
for path, query in json.load(sys.stdin):
    rows = []
    if os.path.isfile(path):
        try:
            rows = sqlite3.connect(pathlib.Path(path).as_uri() + "?mode=ro", uri=True).execute(query).fetchall()
        except sqlite3.OperationalError as error:
            if "no such table" not in str(error):
                raise
    profiles = [one for (text,) in rows for one in json.loads(text).get("profiles", {}).values()]
    found.append([
        [one.get("provider"), None if one.get("refresh") else one.get("expires"), ":failed:" in one.get("refresh", "")]
        for one in profiles
    ])
print(json.dumps(found))
"""
_SHARED = "SELECT value_json FROM config_machine_state WHERE state_key = 'authProfiles.store'"
_AN_AGENTS = "SELECT store_json FROM auth_profile_store"


def _database(state: str, config: Mapping[str, Any], agent: str) -> str:
    folder = dig(config, "agents", "entries", agent).get("agentDir") or f"agents/{agent}/agent"
    return os.path.join(state, folder.replace("~/", "../", 1), "openclaw-agent.sqlite")


def _usable(profiles: list[list[Any]]) -> set[str]:
    """A token runs out, and OpenClaw marks a refresh token that the provider has refused."""
    now = time.time() * 1000
    return {provider for provider, expires, refused in profiles if not refused and (expires or now) >= now}


def missing_logins(
    host: Host, user: Account, config: Mapping[str, Any], wanted: Mapping[str, Sequence[str]]
) -> list[str]:
    """`wanted` has the agents that use each provider. Each may have a login of its own."""
    if not wanted:
        return []
    state = f"{user.home}/.openclaw"
    agents = sorted({"main", *(agent for users in wanted.values() for agent in users)})
    stores = [(f"{state}/{SHARED_DATABASE}", _SHARED), *((_database(state, config, one), _AN_AGENTS) for one in agents)]
    done = host.run("python3", "-I", "-c", _READ, stdin=json.dumps(stores), user=user, check=False)
    if done.returncode:
        host.warnings.append(f"OpenClaw's logins could not be read. {output_tail(done, 1)}")
        return []
    shared, *others = map(_usable, json.loads(done.stdout))
    own = dict(zip(agents, others, strict=True))
    # Until OpenClaw has moved the shared store to its own database, main's is that store.
    shared = shared or own["main"]
    return [
        provider
        for provider, users in sorted(wanted.items())
        if provider not in shared and not (users and all(provider in own[agent] for agent in users))
    ]
