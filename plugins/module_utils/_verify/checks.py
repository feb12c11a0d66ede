"""One line of the report. Pure."""

from __future__ import annotations

from dataclasses import dataclass

REPAIR = "Run site.yml, which mends it."


@dataclass(frozen=True)
class Check:
    area: str
    attempt: str
    expected: str
    verdict: str
    cause: str | None = None
    fix: str | None = None


def holds(area: str, what: str, sound: object, cause: str, fix: str = REPAIR) -> Check:
    return Check(area, what, "ok", "pass") if sound else Check(area, what, "ok", "fail", cause, fix)


def blocked(area: str, attempt: str, *, reached: bool, control: bool, cause: str) -> Check:
    if reached:
        return Check(area, attempt, "blocked", "fail", cause, REPAIR)
    if control:
        return Check(area, attempt, "blocked", "pass")
    return Check(
        area, attempt, "blocked", "unproven", "It did not answer the gateway either, so silence shows nothing."
    )


def opened(area: str, attempt: str, fault: tuple[str, str] | None) -> Check:
    return Check(area, attempt, "open", "fail", *fault) if fault else Check(area, attempt, "open", "pass")
