"""Reminders in chat."""

from __future__ import annotations

from ..feature import Feature

FEATURE = Feature()
