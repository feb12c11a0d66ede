"""The old gateway's user and each agent's folder, written out, because our defaults are not OpenClaw's."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Collection

from ...module_utils._core.names import PATH, USER_NAME
from .draft import AGENTS, DEFAULTS, Draft, Kind, Template

_HOME = re.compile(r"(/root|/(?:home|Users)/[^/]+)(?=/|$)|(/.+?)(?=/\.openclaw(?:/|$))")
_STANDS_FOR_HOME = re.compile(r"(~|\$HOME|\$\{HOME\})(?=/|$)")


def set_home(draft: Draft, user: str, home: str) -> None:
    draft.old_home = draft.home = home
    if user == "root":
        user, draft.home = "openclaw", "/home/openclaw"
        text = f"the gateway ran as root, and ours does not. Move its folders from {home} to {draft.home}"
        draft.note(Kind.TO_DO, ("openclaw_user",), text)
    draft.variables["openclaw_user"] = user
    usual = draft.home == f"/home/{user}"
    draft.variables["openclaw_home"] = Template("/home/{{ openclaw_user }}", draft.home) if usual else draft.home


def guess_home(draft: Draft) -> None:
    levels = [DEFAULTS, *((*AGENTS, agent) for agent in draft.agents)]
    folders = [str(draft.get(*level, key)) for level in levels for key in ("workspace", "agentDir")]
    homes = Counter(found[0] for folder in folders if (found := _HOME.match(folder)) and PATH.matches(found[0]))
    user, home = "openclaw", homes.most_common(1)[0][0] if homes else draft.home
    if re.match("/(home|Users)/", home) and USER_NAME.matches(name := posixpath.basename(home)) and name != "root":
        user = name
    set_home(draft, "root" if home == "/root" else user, home)
    if not homes:
        text = "the config does not say whose ~ it means. Set openclaw_user to the user that runs the gateway"
        draft.note(Kind.TO_DO, ("openclaw_user",), text)
    elif home != "/root":
        text = f"check that {user}, with the home {home}, runs the gateway: that is a guess from the agents' folders"
        draft.note(Kind.TO_DO, ("openclaw_user",), text)


def absolute(draft: Draft, folder: str) -> str:
    folder = folder.strip()
    if found := _STANDS_FOR_HOME.match(folder):
        folder = draft.home + folder[found.end() :]
    elif f"{folder}/".startswith(f"{draft.old_home}/"):
        folder = draft.home + folder.removeprefix(draft.old_home)
    return posixpath.normpath(folder)


def _workspace(draft: Draft, agent: str, general: str, used: Collection[str] | None) -> str:
    """As OpenClaw resolves it."""
    if own := str(draft.take(*AGENTS, agent, "workspace") or "").strip():
        return own
    first = absolute(draft, general or "~/.openclaw/workspace")
    by_id = f"{first}/{agent}" if general else f"{first}-{agent}"
    if agent != draft.owner:
        return by_id
    # Among several agents, a gateway can give the default one a folder by its id, although its CLI names the first.
    found = {absolute(draft, folder) for folder in used or ()} & {first, by_id}
    if len(draft.agents) > 1 and (used is None or len(found) > 1):
        text = f"is {first}, but OpenClaw may have used {by_id}. Name the one that holds the agent's latest files"
        draft.note(Kind.TO_DO, (*AGENTS, agent, "workspace"), text)
    return by_id if found == {by_id} else first


def keep_unchecked(draft: Draft, agent: str, folder: str, why: str) -> None:
    path = (*AGENTS, agent, "workspace")
    draft.put(path, folder)
    draft.acknowledge(path)
    draft.note(
        Kind.TO_DO,
        path,
        f"{why}. It is kept as acknowledged raw config, which is not checked and gets no block in AGENTS.md. "
        "When you can, name a folder of its own in openclaw_agents.ID.workspace",
    )


def translate_workspaces(draft: Draft, used: Collection[str] | None) -> None:
    """`used` are the workspaces that a live host has."""
    if general := str(draft.take(*DEFAULTS, "workspace") or "").strip():
        draft.note(Kind.TRANSLATED, (*DEFAULTS, "workspace"), "is now part of each workspace that followed from it")
    for agent, entry in draft.agents.items():
        folder = absolute(draft, _workspace(draft, agent, general, used))
        if "${" in folder:
            keep_unchecked(draft, agent, folder, "holds a variable")
        else:
            # One edit of openclaw_user then corrects them all.
            at_home = folder.startswith(f"{draft.home}/") and PATH.matches(folder)
            text = "{{ openclaw_home }}" + folder.removeprefix(draft.home)
            entry["workspace"] = Template(text, folder) if at_home else folder
            draft.note(Kind.TRANSLATED, (*AGENTS, agent, "workspace"), "is now openclaw_agents.ID.workspace")
        path = (*AGENTS, agent, "agentDir")
        if absolute(draft, str(draft.get(*path))) == f"{draft.home}/.openclaw/agents/{agent}/agent":
            draft.take(*path)
            draft.note(Kind.TRANSLATED, path, "is left out, because it is OpenClaw's default")
