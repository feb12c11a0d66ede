"""An agent's sandbox and tools in full: its own keys over the gateway's defaults, and what follows from them."""

from __future__ import annotations

from ...module_utils._core.egress_rules import PUBLIC, parse_destination
from ...module_utils._core.errors import HostError
from . import permissions as profiles
from .agent_schema import SANDBOX
from .model import Data
from .problems import Place
from .readers import defaults

# Where packages come from, unless that setting names a mirror.
_SOURCES = {
    "sandbox_image_apt_mirror": ["deb.debian.org", "security.debian.org"],
    "sandbox_image_pip_index": ["pypi.org", "files.pythonhosted.org"],
    "sandbox_image_npm_registry": ["registry.npmjs.org"],
}
_PROFILE_LIMITS = {"memory": profiles.MEMORY_MIB, "cpus": profiles.CPUS, "pids": profiles.PIDS}
_BROWSER_NEEDS = {"memory": 512, "pids": 256}


def shared_folder(settings: Data, name: str) -> str:
    return f"{settings['openclaw_home']}/shared/{name}"


def share_mounts(settings: Data, shares: list[str]) -> list[str]:
    """One for each folder."""
    modes = dict(share.split(":") for share in shares)
    return [f"{shared_folder(settings, name)}:/shared/{name}:{mode}" for name, mode in modes.items()]


def _inherited(own: Data | None, general: Data) -> Data:
    """A default gives way wherever it would contradict what the agent says."""
    if own is None:
        own = {}
    elif general.get("mode") == "off":
        general = {**general, "mode": "all"}
    merged = {**general, **own}
    if merged.get("mode") == "off":
        kept = {"mode"}
    elif "permissions" in own:
        kept = {"packages", "steps", "image", *(["egress"] if "network" in own["permissions"] else [])}
    elif merged.get("scope") == "shared":
        kept = {"mode", "scope", *(["workspace_access"] if general.get("scope") == "shared" else [])}
    else:
        kept = set(general)
    return {key: value for key, value in general.items() if key in kept}


def _within_profile(given: Data, place: Place) -> Data:
    profile = profiles.tightest(given["permissions"])
    profiles.warn_of_shell(profile, place.at("permissions"))
    for key, most in _PROFILE_LIMITS.items():
        if given.get(key, 0) > most:
            place.at(key).refuse(f"is above the {most} that permissions allow", "Lower it, or remove permissions.")
    folders = {key: {found[-2:] for found in given.get(key, [])} for key in ("mounts", "shares")}
    beyond = {
        "mode": given.get("mode") == "non-main",
        "workspace_access": given.get("workspace_access") not in (None, profile.workspace_access),
        "egress": given.get("egress") and not profile.network,
        "installs": given.get("installs"),
        "browser": given.get("browser"),
        "credentials": given.get("credentials") and not profile.network,
        **{
            key: ("rw" in modes and not profile.writes) or ("ro" in modes and not profile.reads)
            for key, modes in folders.items()
        },
    }
    for key in (key for key, found in beyond.items() if found):
        granted = ", ".join(profile.permissions) or "none"
        place.at(key).refuse(f"does not go with the permissions ({granted})", "Remove it, or change permissions.")
    egress = [PUBLIC] if profile.network else []
    return {**_PROFILE_LIMITS, "egress": egress, **given, "workspace_access": profile.workspace_access}


def _with_package_sources(egress: list[str] | None, settings: Data, place: Place) -> list[str]:
    if egress is not None and egress in ([], [PUBLIC]):
        return egress
    entries = list(egress or [])
    for name, usual in _SOURCES.items():
        try:
            entries += [str(parse_destination(settings[name].split("/")[2]))] if settings[name] else usual
        except HostError:
            place.warn(f"cannot use {name}, as a sandbox reaches only public domains", "Give the mirror such a name.")
    return list(dict.fromkeys(entries))


def _check_browser(sandbox: Data, place: Place) -> None:
    for key, least in _BROWSER_NEEDS.items():
        if sandbox[key] < least:
            place.at(key).refuse(f"is below the {least} that a browser needs", "Raise it.")
    if not sandbox["egress"]:
        place.at("browser").warn("can open no page", "List its domains in sandbox.egress, or write public there.")


def full_sandbox(own: Data | None, settings: Data, place: Place) -> Data:
    given = {**_inherited(own, settings["openclaw_sandbox"]), **(own or {})}
    if given.get("mode") == "off":
        if given.get("credentials"):
            place.at("credentials").refuse("need a sandbox, and its mode is off", "Remove them, or give it a sandbox.")
        # What is left over from before does no harm.
        given |= {"installs": False, "browser": False, "permissions": None, "shares": [], "credentials": {}}
    elif "permissions" in given:
        given = _within_profile(given, place)
    if given.get("installs"):
        given["egress"] = _with_package_sources(given.get("egress"), settings, place.at("installs"))
    sandbox = {**defaults(SANDBOX), **given}
    if given.get("workspace_access") is None:
        sandbox["workspace_access"] = "none" if sandbox["scope"] == "shared" else "rw"
    mounts = share_mounts(settings, sandbox["shares"])
    if len(mounts) < len(sandbox["shares"]):
        place.at("shares").refuse("names a folder both with and without :rw", "Keep one.")
    if sandbox["browser"]:
        _check_browser(sandbox, place)
    return {**sandbox, "mounts": [*sandbox["mounts"], *mounts]}


def full_tools(own: Data, general: Data) -> Data:
    """Denials add up, as OpenClaw's own do. An agent's grants replace the gateway's."""
    grants = ("allow", "also_allow")
    has_grants = any(own.get(key) is not None for key in grants)
    inherited = {key: value for key, value in general.items() if not (has_grants and key in grants)}
    tools = {**inherited, **{key: value for key, value in own.items() if value is not None}}
    return {**tools, "deny": list(dict.fromkeys([*(general.get("deny") or []), *(own.get("deny") or [])]))}
