"""An agent's `files`."""

from __future__ import annotations

from . import readers as r

files = r.text
