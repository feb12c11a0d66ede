"""Replace a gateway's token, its link key, and the pair tokens that derive from them."""

from __future__ import annotations

import os
import secrets
import time

from .._core.errors import HostError
from .._core.names import PLUGIN_DIR, require
from .._gateway import link_keys as keys
from .._gateway import service
from .._gateway.config import is_managed
from .._gateway.live_tokens import token_places, with_new_tokens
from .._gateway.unit import GATEWAY_TOKEN, UNIT, config_path, secrets_path
from .._system import systemd
from .._system.files import json_object, json_text, read_text, remove, write_file, write_record
from .._system.host import Account, Host, find_account
from .._system.module import Params

ARGUMENT_SPEC: Params = {
    "step": {"type": "str", "choices": ["offer", "add", "switch", "drop", "renew"], "required": True},
    "own_key": {"type": "bool", "default": False, "no_log": False},
    "peer_keys": {"type": "dict", "default": {}, "no_log": False},
    "renew": {"type": "list", "elements": "str", "choices": ["gateway", "pairs"], "default": []},
    "config": {"type": "dict", "required": True},
    "pair_tokens": {"type": "dict", "default": {}, "no_log": False},
    "user": {"type": "str", "default": "openclaw"},
    "timeout": {"type": "int", "default": 420},
}


def refuse_unfit(user: Account, live: Params, params: Params) -> None:
    """A path that the plan does not have would keep its old token."""
    if not live or not json_object(read_text(secrets_path(user.home))).get(GATEWAY_TOKEN):
        why = "Its config or secrets are damaged"
    elif token_places(live) - token_places(params["config"]):
        why = "It has paths that the inventory no longer has"
    elif params["step"] != "renew" and keys.SPARE_TOKENS not in (read_text(f"{PLUGIN_DIR}/ask.js") or ""):
        why = "Its plugin is missing, or too old to hold two tokens"
    else:
        return
    raise HostError(f"{why}, so this gateway's tokens stay as they are. Run site.yml, and then rotate.")


def offer(host: Host, params: Params) -> Params:
    """A key that was switched to, and whose predecessor is still here, is the one to finish with."""
    now, previous = keys.public_key(host), keys.public_key(host, keys.PREVIOUS_PATH)
    if not (now and params["own_key"]):
        return {}
    if previous and previous != now:
        return {"public_key": now, "old_key": previous, "new_key": now, "resumed": True}
    resumed = keys.public_key(host, keys.NEXT_PATH) is not None
    return {"public_key": now, "old_key": now, "new_key": keys.ensure_key(host, keys.NEXT_PATH), "resumed": resumed}


def switch_key(host: Host) -> None:
    if keys.public_key(host, keys.NEXT_PATH) and host.change(keys.KEY_PATH, "the old key", "the next key"):
        write_file(keys.PREVIOUS_PATH, read_text(keys.KEY_PATH) or "", 0o600)
        os.replace(keys.NEXT_PATH, keys.KEY_PATH)


def learn(host: Host, given: Params) -> None:
    peers = keys.known_peers()
    for name in given.keys() & peers.keys():
        held = [require(keys.LINK_KEY, key, f"Each of peer_keys.{name}") for key in given[name]]
        if len(held) not in (1, 2):
            raise HostError(f"peer_keys.{name} must list one key or two.")
        peers[name] = keys.with_keys(peers[name], held)
    write_record(host, keys.RECORD, {"peers": peers} if peers else {})


def put_in_force(host: Host, user: Account, files: dict[str, str], live: Params, seconds: int) -> None:
    running, probe = systemd.show_unit(host, UNIT).active, service.Probe.of(live)
    # One that is still starting would miss the change.
    ready = running and not service.lasting_fault(host, probe, seconds)
    written_at = time.time()
    for path, text in files.items():
        write_file(path, text, 0o600, user)
    hot = ready and secrets_path(user.home) not in files and not service.has_a_browser(live)
    if running and not (hot and service.took_new_config(host, written_at)):
        systemd.restart(host, UNIT)
    if running:
        service.require_ready(host, probe, seconds)


def rewrite(host: Host, user: Account, live: Params, params: Params) -> None:
    stored = json_object(read_text(secrets_path(user.home)))
    names = {"gateway": GATEWAY_TOKEN, "pairs": keys.LOCAL_SALT}
    stored |= {names[what]: secrets.token_hex(32) for what in params["renew"]}
    tokens = keys.pair_tokens(host, params["pair_tokens"], keys.local_secret(stored))
    host.secrets.update(filter(None, stored.values()), *tokens.values())
    wanted = {secrets_path(user.home): stored, config_path(user.home): with_new_tokens(live, params["config"], tokens)}
    old = {path: read_text(path) or "" for path in wanted}
    new = {
        path: json_text(data)
        for path, data in wanted.items()
        if json_object(old[path]) != data and host.change(path, "(old tokens, hidden)", "(new tokens, hidden)")
    }
    if not new:
        return
    try:
        put_in_force(host, user, new, live, params["timeout"])
    except HostError as error:
        for path in new:
            write_file(path, old[path], 0o600, user)
        host.run("systemctl", "restart", UNIT, check=False, timeout=400)
        fault = service.lasting_fault(host, service.Probe.of(live), params["timeout"])
        state = "is not ready on them either" if fault else "runs"
        raise HostError(f"{error}\nThe previous tokens were put back, and the gateway {state}.") from error


def apply(host: Host, params: Params) -> Params:
    user, step = find_account(params["user"]), params["step"]
    if not user or not is_managed(config_path(user.home)):
        raise HostError("There is no gateway of ours here, and so no token to rotate. Run site.yml first.")
    live = json_object(read_text(config_path(user.home)))
    refuse_unfit(user, live, params)
    if step == "offer":
        return offer(host, params)
    if step != "renew":
        learn(host, params["peer_keys"])
    if params["own_key"] and step == "switch":
        switch_key(host)
    if params["own_key"] and step == "drop":
        remove(host, keys.PREVIOUS_PATH)
    rewrite(host, user, live, params)
    return {}
