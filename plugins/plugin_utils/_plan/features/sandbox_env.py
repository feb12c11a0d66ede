"""A sandbox's variables."""

from __future__ import annotations

from ..feature import Feature

FEATURE = Feature()
