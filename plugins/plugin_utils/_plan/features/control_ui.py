"""The Control UI on the tailnet."""

from __future__ import annotations

from ..feature import Feature

FEATURE = Feature()
