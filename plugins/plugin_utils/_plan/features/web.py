"""Searching and reading the web."""

from __future__ import annotations

from ..feature import Feature

FEATURE = Feature()
