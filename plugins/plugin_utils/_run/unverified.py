"""Which agents the end of a run verifies: those that have not passed as they are planned now, and those it mended."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ...module_utils._core.agent_entries import merge_patch
from ...module_utils._core.config_keys import PLUGIN_SETTINGS, dig
from ...module_utils._core.names import PLUGIN_ID, digest
from .._plan.types import HostPlan
from .changes import follows_the_config, found_and_made, named_in
from .discovered import Data, Reports


def _digest(*parts: object) -> str:
    return digest(json.dumps(parts, sort_keys=True), 16)


def _by_name(value: object) -> list[tuple[str, object]]:
    if isinstance(value, dict):
        return sorted(value.items())
    return [(str(item), None) for item in value] if isinstance(value, list) else [("", value)]


def _split(config: Data) -> tuple[Data, dict[str, list[object]]]:
    """What all agents share of a config, and each one's own: its entry, and what our plugin is told about it."""
    own: dict[str, list[object]] = {name: [entry] for name, entry in dig(config, "agents", "entries").items()}
    settings: list[object] = []
    for key, value in sorted(dig(config, *PLUGIN_SETTINGS).items()):
        for name, said in _by_name(value):
            own.get(name, settings).append([key, name, said])
    rest = merge_patch(config, {"agents": {"entries": None}, "plugins": {"entries": {PLUGIN_ID: {"config": None}}}})
    return {"config": rest, "plugin": settings}, own


@dataclass(frozen=True)
class Unverified:
    plan: HostPlan
    host: str
    reports: Reports
    # What verification would expect of each agent.
    agents: list[Data]
    # Whether the run upgrades the gateway, which no step's changes show.
    upgraded: bool

    @cached_property
    def _recorded(self) -> Data:
        return dict(self.reports(self.host, "common_host")["verified"])

    @cached_property
    def _planned(self) -> dict[str, str]:
        """Nothing that other hosts report goes in, so a digest is the same whichever hosts a run includes."""
        gateway, settings = self.plan["gateway"], self.plan["settings"]
        shared, own = _split(gateway["config"])
        common = _digest(shared, gateway["environment"], settings["openclaw_version"])
        return {one["name"]: _digest(common, own[one["name"]], {**one, "vps": None}) for one in self.agents}

    def _changed_here(self) -> set[str]:
        everyone, changes, found = set(self._planned), list(found_and_made(self.host, self.reports)), set()
        if self.upgraded:
            return everyone
        replanned = self._planned != {name: entry["plan"] for name, entry in self._recorded.items()}
        for step, subject in changes:
            if not step.for_each_agent and not follows_the_config(subject):
                return everyone
            named = named_in(subject, self.plan["gateway"]) if step.for_each_agent else set()
            # The fence and the config follow the agents' plans. If those are as before, this is drift.
            if not named and not replanned:
                return everyone
            found |= named
        return found

    def _changed_on_a_vps(self) -> Iterator[str]:
        for item in self.plan["gateway"]["ssh"]:
            if vps := item.get("vps_host"):
                accounts = self.reports(vps, "shared_vps_accounts_result").get("changes", [])
                named = any(item["account"] in subject for subject in accounts)
                if named or self.reports(vps, "shared_vps_sshd_result").get("changes"):
                    yield item["name"]

    def _has_passed(self, agent: Data) -> bool:
        """An agent that passed while its VPS was not in the run is due again once that is."""
        entry = self._recorded.get(agent["name"], {})
        with_its_vps = not agent["vps"] or entry.get("vps") == _digest(agent["vps"])
        return bool(entry.get("passed") and entry["plan"] == self._planned[agent["name"]] and with_its_vps)

    @cached_property
    def due(self) -> list[Data]:
        changed = {*self._changed_here(), *self._changed_on_a_vps()} if self._recorded else set()
        return [agent for agent in self.agents if agent["name"] in changed or not self._has_passed(agent)]

    def record(self) -> Data:
        """Until this run's verification has answered, no agent that is due has passed."""
        checks = self.reports(self.host, "fleet_verify_result").get("checks")
        # A check of the whole gateway has None for its agent.
        failed = {None} if checks is None else {check["agent"] for check in checks if check["verdict"] == "fail"}
        tried = {
            agent["name"]: {
                "plan": self._planned[agent["name"]],
                "vps": agent["vps"] and _digest(agent["vps"]),
                "passed": failed.isdisjoint((None, agent["name"])),
            }
            for agent in self.due
        }
        return {name: tried.get(name) or self._recorded[name] for name in self._planned}
