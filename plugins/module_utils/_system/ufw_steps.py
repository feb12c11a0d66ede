"""The additions and deletions that give ufw the wanted rules, in an order that is safe at every step. Pure.

A network card can get a new name, so a public port is allowed on every interface, behind a denial for each kind of
bridge that containers are on. ufw goes by the first rule that matches, and adds at the end, so the order counts.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal

from .._core.names import INTERFACE_PREFIX
from .ufw import Firewall, Rule

Step = tuple[Literal["add", "delete"], Rule]
Match = tuple["str | None", ...]
# Patterns, so that they hold for networks that are made after the run too.
_CONTAINER_BRIDGES = (f"{INTERFACE_PREFIX}+", "docker+", "br-+")


def _any_on(rules: Iterable[Rule], interface: str | None) -> bool:
    return any(rule.applies_on(interface) for rule in rules)


def _denials(public: Rule, bridges: Iterable[str]) -> list[Rule]:
    usual = [replace(public, interface=pattern, action="deny") for pattern in _CONTAINER_BRIDGES]
    return usual + [replace(public, interface=name, action="deny") for name in bridges if not _any_on(usual, name)]


def _share_a_port(one: Rule, other: Rule) -> bool:
    return any(a.covers(int(b.ports.partition(":")[0]), b.protocol) for a, b in ((one, other), (other, one)))


class _Table:
    """Where each rule stands in each address family, as the steps so far leave it."""

    def __init__(self, firewall: Firewall) -> None:
        self.steps: list[Step] = []
        self._next_place = itertools.count()
        self._families = [
            {rule.match: (next(self._next_place), rule) for rule in family}
            for family in firewall.by_family or [firewall.rules]
        ]

    def _lacking(self, rule: Rule) -> list[dict[Match, tuple[int, Rule]]]:
        # Our only rules with an address are those of bridges, which are IPv4.
        families = self._families[:1] if rule.address else self._families
        return [found for found in families if rule.match not in found or found[rule.match][1].action != rule.action]

    def present(self, match: Match) -> list[Rule]:
        return [found[match][1] for found in self._families if match in found]

    def holds(self, *groups: Sequence[Rule]) -> bool:
        """Whether all these rules are there, each group ahead of the next."""
        if any(self._lacking(rule) for group in groups for rule in group):
            return False
        for found in self._families:
            places = ([found[rule.match][0] for rule in group if rule.match in found] for group in groups)
            if any(max(ahead) > min(behind) for ahead, behind in itertools.pairwise(filter(None, places))):
                return False
        return True

    def ever_behind(self, rule: Rule, other: Rule) -> bool:
        both = (found for found in self._families if rule.match in found and other.match in found)
        return any(found[rule.match][0] > found[other.match][0] for found in both)

    def add(self, rule: Rule) -> None:
        # ufw would put it in the other's place, not at the end.
        if any(other.action != rule.action for other in self.present(rule.match)):
            self.delete(rule.match)
        if lacking := self._lacking(rule):
            self.steps.append(("add", rule))
            for found in lacking:
                found[rule.match] = next(self._next_place), rule

    def delete(self, match: Match, action: str | None = None) -> None:
        doomed = {one.action: one for one in self.present(match) if action in (None, one.action)}
        self.steps.extend(("delete", rule) for rule in doomed.values())
        for found in self._families:
            if match in found and found[match][1].action in doomed:
                del found[match]


def steps(
    firewall: Firewall, wanted: Sequence[Rule], *, mark: str, uplinks: Sequence[str], bridges: Sequence[str]
) -> list[Step]:
    """A wanted rule without an interface is for all but containers' bridges. Our comments start with `mark`."""
    # To ufw these are the same rule as one of ours, and adding ours would rewrite them.
    theirs = {rule.match for rule in firewall.rules if not rule.comment.startswith(mark)}

    def on_uplinks(rule: Rule) -> list[Rule]:
        return [one for name in uplinks if (one := replace(rule, interface=name)).match not in theirs]

    public: dict[Match, tuple[Rule, list[Rule]]] = {}
    for rule in wanted:
        if not rule.interface and rule.match not in theirs:
            public.setdefault(rule.match, (rule, _denials(rule, [name for name in bridges if name not in uplinks])))

    def redundant(rule: Rule) -> bool:
        found = public.get(replace(rule, interface=None).match)
        return rule.admits and found is not None and not _any_on(found[1], rule.interface)

    # An uplink needs a rule of its own if a denial would match it, as with br-lan, or the wider rule is not ours.
    named = (one for rule in wanted for one in ([rule] if rule.interface else on_uplinks(rule)))
    narrow = {rule.match: rule for rule in named if rule.match not in theirs and not redundant(rule)}
    table, needed, decided = _Table(firewall), set(narrow), theirs.union(narrow)
    for rule in narrow.values():
        table.add(rule)
    for rule, all_denials in public.values():
        denials = [one for one in all_denials if one.match not in decided]
        needed.update(one.match for one in (rule, *denials))
        exceptions = [one for one in narrow.values() if _any_on(denials, one.interface) and _share_a_port(one, rule)]
        if table.holds(exceptions, denials, [rule]):
            continue
        # These keep the port open while its rule is away.
        for stand_in in on_uplinks(rule) if table.present(rule.match) else []:
            table.add(stand_in)
            needed.add(stand_in.match)
        # A denial that was moved behind the rule would take hold on an uplink as soon as the rule is gone.
        for one in denials:
            if any(map(one.applies_on, uplinks)) and table.ever_behind(one, rule):
                table.delete(one.match, "deny")
        for one in (rule, *denials):
            table.delete(one.match)
        for one in (*denials, rule):
            table.add(one)
    # To delete a rule, ufw empties its chain for a moment. So one that does no harm stays.
    for rule in reversed(firewall.rules):
        if rule.match not in needed and rule.match not in theirs and not redundant(rule):
            table.delete(rule.match)
    return table.steps


def outcome(rules: Sequence[Rule], planned: Iterable[Step]) -> list[Rule]:
    found = {(rule.match, rule.action): rule for rule in rules}
    for verb, rule in planned:
        if verb == "add":
            found.setdefault((rule.match, rule.action), rule)
        else:
            del found[rule.match, rule.action]
    return list(found.values())
