"""{from_secret: NAME}, which stands for one of openclaw_secrets."""

from __future__ import annotations

from collections.abc import Mapping

FROM_SECRET = "from_secret"


def is_secret_marker(value: object) -> bool:
    return isinstance(value, Mapping) and list(value) == [FROM_SECRET]
