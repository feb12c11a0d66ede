"""Keys and values that the release refuses are left out, but never so that the gateway is left more open."""

from __future__ import annotations

import re
from typing import Any

from ...module_utils._core.config_diff import leaves
from .._inventory.config_types import Misfit, Path, Typing
from .._inventory.locks import Release
from .._inventory.model import Data
from .._inventory.raw_types import dotted
from .._plan.release_fit import misfits
from .draft import Draft, ImportRefusedError, Kind, shown
from .secrets import forget_secrets

_DOCTOR = "run `openclaw doctor --fix` on the old gateway, once that is updated, and import again"
# What a retired key did is not known here, so its name has to tell. Doubt counts as a limit.
_LIMIT = re.compile(
    r"(?i:.*(allow|deny|denied|blocked|(block|black|white)list|polic|requir|approv|restrict|ignore|exclude|disable"
    r"|only|sandbox|secur|permission|mention).*)"
    r"|tools|toolsBySender|actions|exec|elevated|users|roles|groups|guilds|match|profile|scope|dmScope|visibility"
)
_NEVER_A_LIMIT = re.compile(r"dangerous.*|allow(Insecure|Unsafe).*")
# These hold much besides limits, so only their own loss counts.
_SECTIONS = ("tools", "groups", "guilds")


def _providers(draft: Draft) -> Data:
    """Our keys for a provider have OpenClaw's own values in these two."""
    ours = draft.variables.get("openclaw_providers", {})
    kept = {name: {key: entry[key] for key in ("api", "models") if key in entry} for name, entry in ours.items()}
    return {"models": {"providers": kept}}


def misfits_of(draft: Draft, release: Release) -> list[Misfit]:
    return misfits(draft.config, release) + misfits(_providers(draft), release)


def _is_limit(path: Path, value: object, release: Release) -> bool:
    if isinstance(value, bool) and _NEVER_A_LIMIT.fullmatch(str(path[-1])):
        return False
    if value is True and re.fullmatch("allow.*|enabled", str(path[-1])):
        return False
    typing = Typing(release.shapes, lambda _misfit: None)
    # An agent or an account may have any name.
    above = [key for at, key in enumerate(path[:-1]) if key in (typing.shape_at(path[:at]) or {}).get("keys", ())]
    inside = [((str(path[-1]), *keys), leaf) for keys, leaf in leaves(value)]
    names = [
        *(key for key in above if key not in _SECTIONS),
        path[-1],
        *(key for keys, _leaf in inside for key in keys),
    ]
    turns_off = any(keys[-1] == "enabled" and leaf is False for keys, leaf in inside)
    return turns_off or any(_LIMIT.fullmatch(str(name)) for name in names)


def _switch_off(draft: Draft, channel: str, lost: str) -> None:
    draft.put(path := ("channels", channel, "enabled"), False)
    text = f"is now false, because the channel could be more open without {lost}. Restore that before you turn it on"
    draft.note(Kind.TO_DO, path, text)


def leave_out_misfits(draft: Draft, within: tuple[str, ...] = ()) -> bool:
    """Whether there were any."""
    release, unsafe = draft.release, []
    ours = {"models": {"providers": draft.variables.get("openclaw_providers", {})}}
    found = [(draft.config, misfit) for misfit in misfits(draft.config, release)]
    found += [(ours, misfit) for misfit in misfits(_providers(draft), release)]
    found = [(tree, misfit) for tree, misfit in found if misfit.path[: len(within)] == within]
    losses = []
    # From the end, so that a list's items keep their numbers. An emptied mapping stays: it may be an allowlist's entry.
    for tree, misfit in reversed(found):
        parent: Any = tree
        for key in misfit.path[:-1]:
            parent = parent[key]
        losses.append((misfit, parent.pop(misfit.path[-1])))
    for misfit, value in reversed(losses):
        path = misfit.path
        hint = f". {misfit.fix[:-1]}" if misfit.fix.startswith("Use one of") else ""
        hint = f". The nearest is {misfit.fix[13:-1]}" if misfit.fix.startswith("Did you mean ") else hint
        text = f"was {shown(value)}, which OpenClaw {release.version} refuses, so it is left out"
        draft.note(Kind.TO_DO, tuple(map(str, path)), f"{text}{hint}")
        forget_secrets(draft, value)
        if not _is_limit(path, value, release):
            continue
        if path[0] == "channels" and path[2:] and path[1] not in ("defaults", "modelByChannel"):
            _switch_off(draft, str(path[1]), dotted(path))
        else:
            unsafe.append(dotted(path))
    if unsafe:
        raise ImportRefusedError(
            f"OpenClaw {release.version} refuses {', '.join(unsafe[:10])}, and the gateway could be more open without "
            f"that. Correct or remove it in the config, or {_DOCTOR}."
        )
    if found:
        draft.note(Kind.TO_DO, (), f"To have what OpenClaw {release.version} refuses translated, {_DOCTOR}")
    return bool(found)
