"""Ask the planner what it refuses, and settle each refusal, so that no rule is stated a second time here."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from ...module_utils._core.config_diff import KeyPath, leaves
from ...module_utils._core.config_keys import dig
from .._channels.registry import CHANNELS
from .._inventory.gather import UnrenderableError
from .._inventory.model import Data, HostInput
from .._inventory.problems import Problem
from .._inventory.raw_types import dotted as dotted_path
from .._inventory.secret_marker import is_secret_marker
from .._plan.credentials import reference
from .._plan.fleet import plan_fleet
from .draft import AGENTS, Draft, ImportRefusedError, Kind, Template, was
from .elevated import drop_elevated_of_bots
from .misfits import leave_out_misfits, misfits_of
from .release import stand_in
from .secrets import forget_secrets
from .workspaces import keep_unchecked

_ORDER = (
    *("openclaw_adopt", "openclaw_adopt_accounts", "openclaw_version", "openclaw_user", "openclaw_home"),
    *("openclaw_port", "openclaw_gateway_token", "openclaw_model", "openclaw_plugins"),
    *("openclaw_providers", "openclaw_search", "openclaw_embeddings", "openclaw_control_ui"),
    *(variable for channel in CHANNELS.values() for variable in channel.variables),
    *("openclaw_agents", "openclaw_secrets", "openclaw_environment"),
    *("openclaw_acknowledge", "openclaw_config"),
)
_ROOMS = "|".join(rf"{name}\.accounts\.[^.]+\.{channel.rooms_key}" for name, channel in CHANNELS.items())
# An ID may end in a domain.
_ROOM = rf"channels\.({_ROOMS})\.[^.@]+(@[^.]+\.[^.]+)?"
# Guarded keys that would be looser, or break an agent, if they were dropped; and the values for which that holds.
_KEPT = {
    r"agents\.entries\.[^.]+\.agentDir": r".*",
    r"agents\.entries\.[^.]+\.tools\.((sandbox\.tools\.)?(allow|alsoAllow)|sandbox\.tools\.deny)": r".*",
    r"(.*\.)?tools\.exec\.host": r"sandbox|node",
    r"tools\.sessions\.visibility": r"self|tree",
    r"gateway\.auth\.(password(\..*)?|rateLimit\..*)": r".*",
    r"gateway\.auth\.mode": r"password",
    r".*\.sandbox\.docker\.env\..*": r".*",
    r".*\.sandbox\.docker\.(seccomp|apparmor)Profile": r"(?!unconfined).*",
    rf"{_ROOM}\.requireMention": r"True",
    rf"{_ROOM}\.(?!requireMention|ignoreOtherMentions|allowBots|botLoopProtection).*": r"(?s).*",
    r"commands\.(ownerAllowFrom|allowFrom\..*)": r"[^*]*",
}
_ADVICE = {
    "image": "List what else the sandbox needs in sandbox.packages, or start from yours with sandbox.image",
    "setupCommand": "Use sandbox.steps",
    "network": "To reach the internet, list domains in sandbox.egress; to reach a server, set vps",
    "visibility": "Use talks_to and reads",
    "sessionToolsVisibility": "Use talks_to and reads",
}


class PlanRefusedError(ImportRefusedError):
    def __init__(self, problems: Sequence[Problem]) -> None:
        lines = " ".join(f"{problem.variable} {problem.what}. {problem.fix}" for problem in problems[:5])
        super().__init__(f"The planner would refuse the inventory, so change the config first: {lines}")
        self.reason = f"{problems[0].variable} {problems[0].what}"


def variables_of(draft: Draft) -> Data:
    general = dict(draft.config)
    general["agents"] = {key: value for key, value in dig(general, "agents").items() if key != "entries"}
    agents = {
        agent: entry | ({"config": raw} if (raw := draft.get(*AGENTS, agent)) else {})
        for agent, entry in draft.agents.items()
    }
    config = {key: value for key, value in general.items() if key != "agents" or value}
    found = {**draft.variables, "openclaw_adopt": True, "openclaw_agents": agents, "openclaw_config": config}
    return {name: found[name] for name in _ORDER if found.get(name)}


def _render(value: object) -> object:
    if isinstance(value, Template) and value.value is None:
        raise UnrenderableError("is not defined yet")
    return value.value if isinstance(value, Template) else value


def _locate(tree: Any, variable: str) -> KeyPath | None:
    """Keys may hold dots, so the text is followed through the data."""
    # The planner names the keys of the reference that a secret becomes.
    if not variable or is_secret_marker(tree):
        return ()
    if isinstance(tree, list) and (item := re.match(r"\[(\d+)\]", variable)):
        return (item[1],)
    for end in re.finditer(r"(?<=.)[.\[]|\Z", variable, re.DOTALL) if variable[0] == "." else ():
        key = variable[1 : end.start()]
        if key in dig(tree) and (rest := _locate(tree[key], variable[end.start() :])) is not None:
            return (key, *rest)
    return None


def _raw_path(draft: Draft, path: KeyPath) -> KeyPath:
    """Where in the config this spot of the variables is; empty if it is not raw config. A list goes as a whole."""
    if path[0] == "openclaw_config":
        found = path[1:]
    elif path[0] == "openclaw_agents" and path[2:3] == ("config",) and path[3:]:
        found = (*AGENTS, path[1], *path[3:])
    else:
        return ()
    return found[:-1] if found[1:] and isinstance(draft.get(*found[:-1]), list) else found


def _settle_raw(draft: Draft, path: KeyPath, problem: Problem) -> None:
    value, dotted = draft.get(*path), ".".join(path)
    guarded = "openclaw_acknowledge" in problem.fix
    kept = any(re.fullmatch(key, dotted) and re.fullmatch(form, str(value)) for key, form in _KEPT.items())
    spots = [(*path, key) for key in reference("")] if is_secret_marker(value) else [path]
    is_new = ".".join(spots[0]) not in draft.variables.get("openclaw_acknowledge", [])
    if guarded and (kept or path == ("bindings",)) and is_new:
        for spot in spots:
            draft.acknowledge(spot)
        draft.note(Kind.OPEN, path, "is guarded, and is kept through openclaw_acknowledge, so each run warns of it")
        return
    forget_secrets(draft, draft.take(*path))
    if guarded:
        advice = _ADVICE.get(path[-1], "To have it back, put it in raw config and in openclaw_acknowledge")
        draft.note(Kind.TIGHTENED, path, f"{was(value)}gives way to our setting. {advice}")
    else:
        draft.note(Kind.NOT_CARRIED, path, problem.what)


def _folder(draft: Draft, agent: str) -> str:
    return str(_render(draft.agents[agent].get("workspace")))


def _settle_workspaces(draft: Draft, refused: dict[str, Problem]) -> None:
    """One move often frees the others, so sandboxed agents go first, and of those the outermost."""
    sandboxed = [agent for agent in refused if draft.agents[agent]["sandbox"]]
    outermost = min((_folder(draft, agent).count("/") for agent in sandboxed), default=0)
    for agent in [agent for agent in sandboxed if _folder(draft, agent).count("/") == outermost] or refused:
        folder, why = _folder(draft, agent), refused[agent].what
        del draft.agents[agent]["workspace"]
        if sandboxed:
            text = f"{why}. Before site.yml, move its files from {folder} to {draft.home}/workspaces/{agent}"
            draft.note(Kind.TO_DO, (*AGENTS, agent, "workspace"), text)
        else:
            keep_unchecked(draft, agent, folder, why)


def _settle_grant(draft: Draft, agent: str, keys: KeyPath, problem: Problem, before: Data) -> None:
    """`before` is the agent as the planner saw it."""
    entry = draft.agents[agent]
    if keys[0] == "spawns":
        entry["spawns"] = [other for other in entry["spawns"] if other != before["spawns"][int(keys[1])]]
        draft.note(Kind.TIGHTENED, (), f"{agent} cannot spawn {before['spawns'][int(keys[1])]}: that {problem.what}")
        if not entry["spawns"]:
            del entry["spawns"]
        return
    sandbox = entry["sandbox"]
    mounts = [mount for mount in sandbox.get("mounts", []) if not problem.what.startswith(f"{mount} ")]
    if keys[1] == "mounts" and len(mounts) < len(sandbox.get("mounts", [])):
        sandbox["mounts"] = mounts
    else:
        sandbox.pop(keys[1], None)
    draft.note(Kind.TIGHTENED, (), f"{agent}'s sandbox.{keys[1]} is left out: {problem.what}")


def _settle_round(draft: Draft, variables: Data, problems: list[Problem]) -> None:
    located = [(path, problem) for problem in problems if (path := _locate(variables, f".{problem.variable}"))]
    # Raw config decides who counts as sandboxed, and so what else is refused.
    if raw := {found: problem for path, problem in located if (found := _raw_path(draft, path))}:
        for path, problem in raw.items():
            _settle_raw(draft, path, problem)
        return
    own = [(path[1], path[2:], problem) for path, problem in located if path[0] == "openclaw_agents" and path[2:]]
    if workspaces := {agent: problem for agent, keys, problem in own if keys == ("workspace",)}:
        _settle_workspaces(draft, workspaces)
    elif grants := [found for found in own if found[1][0] in ("spawns", "sandbox") and len(found[1]) > 1]:
        for agent, keys, problem in grants:
            _settle_grant(draft, agent, keys, problem, variables["openclaw_agents"][agent])
    else:
        drop_elevated_of_bots(draft)


def planner_input(draft: Draft, unjudged: Sequence[str] = (), instead: Data | None = None) -> HostInput:
    """Without what could be refused for want of a lock."""
    given = {
        "openclaw_version": stand_in(draft.release).version,
        "openclaw_plugins": [],
        "openclaw_acknowledge": [*draft.variables.get("openclaw_acknowledge", []), *unjudged],
    }
    return HostInput(variables_of(draft) | given | (instead or {}), True, False, _render)


def _plan(draft: Draft) -> tuple[Data, list[Problem]]:
    """Keys and types are for the draft's own release to judge. Exempt at once, they would slip past the guards too."""
    misfits = misfits_of(draft, stand_in(draft.release))
    plan = plan_fleet([("gateway", planner_input(draft, (), draft.unlocked))], need_secrets=False)
    problems = [
        problem
        for problem in plan.findings.problems
        if not any(problem.what.startswith(misfit.what) and problem.fix == misfit.fix for misfit in misfits)
    ]
    if misfits and not problems:
        unjudged = [dotted_path(misfit.path) for misfit in misfits]
        plan = plan_fleet([("gateway", planner_input(draft, unjudged, draft.unlocked))], need_secrets=False)
        problems = plan.findings.problems
    return ({}, problems) if problems else (plan.hosts["gateway"]["gateway"]["config"], [])


def settle(draft: Draft) -> Data:
    """The openclaw.json that the plan will have."""
    while True:
        variables = variables_of(draft)
        planned, problems = _plan(draft)
        if not problems:
            if leave_out_misfits(draft):
                continue
            return planned
        before = list(leaves(variables))
        _settle_round(draft, variables, problems)
        if list(leaves(variables_of(draft))) == before:
            raise PlanRefusedError(problems)
