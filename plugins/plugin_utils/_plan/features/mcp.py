"""An agent's MCP servers."""

from __future__ import annotations

from ..feature import Feature

FEATURE = Feature()
