"""An agent's `mcp` and `sandbox.env`."""

from __future__ import annotations

from . import readers as r

mcp = r.any_mapping
env = r.any_mapping
