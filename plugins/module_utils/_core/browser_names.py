"""An agent's browser has an image, a network and a container of its own, all under one name. Pure."""

from __future__ import annotations

# No agent's id holds a dot.
_SUFFIX = ".browser"


def browser_of(agent: str) -> str:
    return agent + _SUFFIX


def is_browser(name: str) -> bool:
    return name.endswith(_SUFFIX)
