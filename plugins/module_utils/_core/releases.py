"""How OpenClaw numbers its releases, and which Node each asks for. Pure."""

from __future__ import annotations

import operator
import re

from .names import Form

RELEASE = Form(r"20\d\d\.\d{1,2}\.\d{1,4}(-[0-9A-Za-z][0-9A-Za-z.-]{0,39})?", "a release of OpenClaw such as 2026.9.6")
OLDEST = "2026.9.5"
# The collection ships a lock for each. The last is the default.
TESTED = ("2026.9.5", "2026.9.6")
_FIRST_EXTENDED_PATCH = 33
_COMPARISONS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt, "": operator.eq}


def _numbers(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", text)))


def base_of(version: str) -> str:
    return version.partition("-")[0]


def is_preview(version: str) -> bool:
    """A suffix that is only a number marks a correction, which comes after its release."""
    suffix = version.partition("-")[2]
    return bool(suffix) and not suffix.isdecimal()


def order(version: str) -> tuple[object, ...]:
    suffix = version.partition("-")[2]
    return _numbers(base_of(version)), not is_preview(version), re.sub(r"[\d.]", "", suffix), _numbers(suffix)


def is_newer(version: str, other: str) -> bool:
    return order(version) > order(other)


def is_extended_stable(version: str) -> bool:
    return _numbers(version)[2] >= _FIRST_EXTENDED_PATCH


def goes_back(current: str, wanted: str) -> bool:
    """As far as numbers tell. An extended-stable release can be older work than a lower one of its month."""
    same_month = _numbers(current)[:2] == _numbers(wanted)[:2]
    undecided = same_month and is_extended_stable(current) and not is_extended_stable(wanted)
    return is_newer(current, wanted) and not undecided


def _meets(version: tuple[int, ...], condition: str) -> bool:
    if not (found := re.fullmatch(r"(>=|<=|>|<|\^|~|)v?(\d+(?:\.\d+){0,2})(?:\.[x*])*", condition)):
        # OpenClaw checks its Node too, so a form that is not known here need not stop anything.
        return True
    sign, bound = found[1], _numbers(found[2])
    if sign in ("^", "~"):
        fixed = min(len(bound), 1 if sign == "^" else 2)
        return version >= bound and version[:fixed] == bound[:fixed]
    return bool(_COMPARISONS[sign](version[: len(bound)], bound))


def node_fits(node_version: str, wanted: str) -> bool:
    """`wanted` is a range as in a package's `engines`."""
    choices = re.sub(r"([<>=^~])\s+", r"\1", re.sub(r"(\S+) - (\S+)", r">=\1 <=\2", wanted)).split("||")
    return any(all(_meets(_numbers(node_version), condition) for condition in choice.split()) for choice in choices)
