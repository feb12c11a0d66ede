"""The lines with which site.yml ends: what the run did to each host, in the inventory's terms."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from .._channels.registry import CHANNELS
from .._controller.text import counted, first_few, plain
from .._run import steps
from .._run.changes import follows_the_config, named_in
from .._run.discovered import Data
from .._run.results import Results
from .._run.step import Step
from .next_steps import next_steps

MOST_NAMES = 6
MOST_LINES = 40
# By a key of an agent's entry in openclaw.json, what the inventory calls it, where that differs.
_AGENT_KEYS = {"name": "identity", "subagents": "spawns"}
# By the start of a key in openclaw.json. Those without a name follow from the agents.
_GATEWAY_KEYS: dict[tuple[str, ...], str | None] = {
    ("agents", "defaults", "model"): "openclaw_model",
    ("models",): "openclaw_providers",
    ("gateway", "port"): "openclaw_port",
    **{("channels", name): f"{channel.title}'s settings" for name, channel in CHANNELS.items()},
    ("channels", "a2a"): "the paths between agents",
    ("plugins", "entries", "clawfleet"): None,
    ("skills", "entries", "clawfleet"): "the skills in files",
    ("bindings",): None,
}
_GATEWAY_FILES = {"clawfleet-secrets.json": "secrets", "gateway.env": "openclaw_environment"}
# An install's other changes, such as a folder's mode, do not concern the gateway that runs.
_READ_AT_START = ("/opt/clawfleet/", "/usr/local/bin/openclaw")


def _listed(names: Iterable[str]) -> str:
    *first, last = first_few(list(dict.fromkeys(names)), MOST_NAMES)
    return f"{', '.join(first)} {last if last.startswith('and ') else f'and {last}'}" if first else last


def _setting(key: Sequence[str]) -> str | None:
    known = (name for start, name in _GATEWAY_KEYS.items() if tuple(key[: len(start)]) == start)
    return next(known, ".".join(key[:2]))


@dataclass
class _Host:
    name: str
    results: Results

    def _subjects(self, step: Step) -> list[str]:
        return list(self.results.own(self.name, step.register).get("changes", []))

    @cached_property
    def _configured(self) -> Data:
        """An upgrade writes the new config, and the gateway's own step then finds it in place."""
        found = (self.results.own(self.name, name) for name in ("__fleet_upgrade_result", steps.GATEWAY.register))
        return next((result for result in found if result.get("config_changes")), {})

    @cached_property
    def _config(self) -> Data:
        return dict(self._configured.get("config_changes") or {"added": [], "removed": [], "keys": []})

    @cached_property
    def _renamed(self) -> dict[str, str]:
        planned = self.results.plan_of(self.name)["gateway"]["renames"] if self._config["removed"] else []
        return {
            item["renamed_from"]: item["name"] for item in planned if item["renamed_from"] in self._config["removed"]
        }

    def _own_agents(self, names: Iterable[str]) -> list[str]:
        """Without the fronts that we put before some of them, which the inventory does not name."""
        return [name for name in names if name in self.results.plan_of(self.name)["gateway"]["agents"]]

    @cached_property
    def added(self) -> list[str]:
        return [name for name in self._own_agents(self._config["added"]) if name not in self._renamed.values()]

    @cached_property
    def _edited(self) -> dict[str, list[str]]:
        """By agent, the keys that changed."""
        edited = defaultdict(list)
        for key in self._config["keys"]:
            if key[:2] == ["agents", "entries"] and len(key) > 3 and self._own_agents([key[2]]):
                edited[key[2]].append(_AGENT_KEYS.get(key[3], key[3]))
        return edited

    def _agents(self) -> Iterator[str]:
        gone = [name for name in self._config["removed"] if name not in self._renamed]
        known = (*gone, *self.results.plan_of(self.name)["gateway"]["agents"])
        fronts = {f"{name}-front{number}" for name in known for number in ("", "-2")}
        if self.added:
            yield f"added {_listed(self.added)}"
        if removed := [name for name in gone if name not in fronts]:
            yield f"removed {_listed(removed)}"
        yield from (f"renamed {old} to {new}" for old, new in self._renamed.items() if self._own_agents([new]))

    def _things(self) -> Iterator[tuple[str | None, str]]:
        """What changed, each with its agent if it has one. What merely follows from a new or lost agent is left out."""
        yield from ((agent, key) for agent, keys in self._edited.items() for key in keys)
        of_agents = bool(self._config["added"] or self._config["removed"] or self._edited)
        for key in self._config["keys"]:
            if key[:2] != ["agents", "entries"] and ((name := _setting(key)) or not of_agents):
                yield None, name or "the agents' grants"
        plan = self.results.plan_of(self.name)
        for step in steps.STEPS.values():
            for subject in self._subjects(step):
                if step is steps.GATEWAY:
                    yield from ((None, name) for name in self._gateway_file(subject))
                elif step is steps.ACCOUNTS:
                    yield from self._account(subject)
                elif not (step.for_each_agent and "gateway" in plan):
                    yield None, step.keeps
                elif named := named_in(subject, plan["gateway"]):
                    yield from ((agent, step.keeps) for agent in sorted(named - {*self._config["added"]}))
                elif not of_agents:
                    yield None, step.keeps

    def _gateway_file(self, subject: str) -> Iterator[str]:
        file = subject.rpartition("/")[2]
        said_otherwise = file == "clawfleet-gateway.service" and file == subject
        if not said_otherwise and not (follows_the_config(subject) and self._configured):
            yield _GATEWAY_FILES.get(file, steps.GATEWAY.keeps)

    def _account(self, subject: str) -> Iterator[tuple[str | None, str]]:
        words = subject.replace("/", " ").split()
        named = [account for account in self.results.plan_of(self.name)["vps"]["accounts"] if account["name"] in words]
        for account in named:
            yield account.get("guest") or f"{account['agent']}@{account['gateway']}", "account"
        if not named:
            yield None, steps.ACCOUNTS.keeps

    def _changes(self) -> Iterator[str]:
        things: defaultdict[str | None, dict[str, None]] = defaultdict(dict)
        for agent, thing in self._things():
            things[agent][thing] = None
        shared, agents = things.pop(None, {}), defaultdict(list)
        for agent, own in things.items():
            agents[_listed(own)].append(f"{agent}'s")
        yield from (f"{_listed(whose)} {what} changed" for what, whose in agents.items())
        if shared:
            yield f"{_listed(shared)} changed"

    def _restarted(self) -> bool:
        """Under --check, the gateway's own step cannot see what earlier ones would have done."""
        replaced = any(subject.startswith(_READ_AT_START) for subject in self._subjects(steps.INSTALL))
        foreseen = self.results.check_mode and (replaced or self._subjects(steps.RENAMES))
        return bool(foreseen or "clawfleet-gateway.service" in self._subjects(steps.GATEWAY))

    def _work(self) -> Iterator[str]:
        plan, seen = self.results.plan_of(self.name), self.results.reports(self.name, "common_host")
        if "gateway" not in plan or not seen:
            yield from self._changes()
            return
        version, upgraded = plan["settings"]["openclaw_version"], self.results.is_upgraded(self.name)
        if not seen["openclaw_version"] and self._configured:
            yield from (f"set up with OpenClaw {version}", *self._agents(), "started")
            return
        upgraded = upgraded and bool(self.results.own(self.name, steps.GATEWAY.register))
        yield from [f"upgraded to OpenClaw {version}"] if upgraded else []
        yield from (*self._agents(), *self._changes())
        yield from ["restarted"] if upgraded or self._restarted() else []

    def _checks(self) -> Iterator[str]:
        if not (result := self.results.own(self.name, "fleet_verify_result")):
            return
        if "checks" not in result:
            yield "could not be verified"
            return
        verdicts = Counter(check["verdict"] for check in result["checks"])
        others = [
            f"{verdicts[key]} {word}" for key, word in (("fail", "failed"), ("unproven", "unproven")) if verdicts[key]
        ]
        yield ", ".join([f"{counted(verdicts['pass'], 'check')} passed", *others])

    def line(self, *, dropped_out: bool) -> str:
        parts = [*self._work(), *self._checks(), *(["dropped out of the run, see above"] if dropped_out else [])]
        left = any(not self.results.selects(step.tag) for step in self.results.work.due(self.name))
        return "; ".join([*parts, *(["has work that the tags left out"] if left else [])]) or "nothing to change"


def outcome(results: Results, hosts: Iterable[str], still_in: Collection[str]) -> str:
    """Hosts with the same news share a line, so that a large fleet fits on a screen too."""
    alike: defaultdict[str, list[str]] = defaultdict(list)
    advice: list[str] = []
    for host in (_Host(name, results) for name in hosts):
        alike[host.line(dropped_out=host.name not in still_in)].append(host.name)
        if host.name in still_in:
            new = [] if results.check_mode else host.added
            advice += next_steps(results.plan_of(host.name), host.name, results.reports, new)
    lines = first_few([plain(f"{_listed(names)}: {line}") for line, names in alike.items()], MOST_LINES)
    heading = ["Nothing was changed. A real run would end like this:"] if results.check_mode else []
    return "\n".join([*heading, *lines, *advice])
