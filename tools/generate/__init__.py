"""Writes the files that are derived from others. `make generate` runs it."""

from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
