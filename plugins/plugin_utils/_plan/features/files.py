"""An agent's files."""

from __future__ import annotations

from ..feature import Feature

FEATURE = Feature()
