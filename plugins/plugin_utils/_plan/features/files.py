"""An agent's files, and what its sandbox has for skills."""

from __future__ import annotations

from ....module_utils._core.config_keys import dig
from ....module_utils._core.names import PLUGIN_ID, digest
from ....module_utils._core.workspace_files import SKILL_FOLDERS, is_skill
from ..._controller.text import counted, first_few
from ..._inventory.files_schema import Folder
from ..._inventory.model import Agent, Data, Member
from ..feature import Feature
from ..types import Deployed

MOST_NAMES = 12


def _folder(gateway: Member, agent: Agent) -> Folder | None:
    """Agents that share a workspace share its files."""
    return next((other.files for other in gateway.agents_by_workspace[agent.workspace] if other.files), None)


def _may_gain_skills(agent: Agent, folder: Folder | None) -> bool:
    """For any other agent, a run does not look into the image."""
    sandbox = agent.sandbox
    has_programs = any(sandbox["packages"].values()) or sandbox["steps"] or sandbox["image"]
    has_env = sandbox["env"] or dig(agent.config, "sandbox", "docker", "env")
    return bool(has_programs or has_env or (folder and any(map(is_skill, folder.files))))


def deployed(gateway: Member, agent: Agent, dockers: dict[str, Data], config: Data) -> Deployed:
    """`dockers` has the final Docker settings of each agent with a sandbox."""
    folder = _folder(gateway, agent)
    sandboxed = [other for other in gateway.agents_by_workspace[agent.workspace] if other.id in dockers]
    gaining = [dockers[other.id] for other in sandboxed if _may_gain_skills(other, folder)]
    sandbox = {
        "images": sorted({str(docker["image"]) for docker in gaining}),
        "env": sorted({name for docker in gaining for name in docker["env"]}),
        "version": gateway.settings["openclaw_version"] if gaining else None,
        "bundled": dig(config, "skills").get("allowBundled") or [],
    }
    return {
        "folder": str(folder.path) if folder else None,
        "files": [
            {"path": name, "sha256": source.digest, "executable": source.executable}
            for name, source in (folder.files if folder else {}).items()
        ],
        "sandbox": sandbox if gaining or (sandboxed and folder) else None,
    }


def refuse_locked_files(gateway: Member) -> None:
    for agent in gateway.agents:
        for name, source in agent.files.files.items() if agent.files else ():
            if source.digest is None:
                agent.place.at("files").refuse(
                    f"holds {name}, which is vaulted and cannot be decrypted",
                    "Give its password, as with --ask-vault-pass.",
                )


def _keys(gateway: Member) -> Data:
    """OpenClaw's watch on skills misses their copies in a sandbox. A change under this key has it read all again."""
    skills = [
        (agent.id, name, source)
        for agent in gateway.agents
        for name, source in (agent.files.files.items() if agent.files else ())
        if name.startswith(f"{SKILL_FOLDERS[0]}/")
    ]
    return {"skills": {"entries": {PLUGIN_ID: {"config": {"files": digest(repr(skills), 16)}}}}} if skills else {}


def _briefing(gateway: Member, agent: Agent, _config: Data) -> list[str]:
    if not (folder := _folder(gateway, agent)) or not folder.files:
        return []
    tops = sorted({"".join(name.partition("/")[:2]) for name in folder.files})
    return [
        f"Your owner keeps files in your workspace: {', '.join(first_few([f'`{top}`' for top in tops], MOST_NAMES))}. "
        "Your edits to those files are undone, so keep what you learn in your memory, and ask for changes."
    ]


def _facts(gateway: Member, agent: Agent, _config: Data) -> dict[str, list[str]]:
    if not (folder := _folder(gateway, agent)):
        return {}
    skills = sorted(name.split("/")[-2] for name in folder.files if is_skill(name))
    return {
        "Files": [f"{counted(len(folder.files), 'file')} from {folder.name}"],
        "Skills in its files": first_few(skills, MOST_NAMES),
    }


FEATURE = Feature(keys=_keys, briefing=_briefing, facts=_facts)
