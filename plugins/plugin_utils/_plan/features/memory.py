"""Searching an agent's own memory."""

from __future__ import annotations

from ..feature import Feature

FEATURE = Feature()
