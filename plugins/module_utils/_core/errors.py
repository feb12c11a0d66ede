"""The one error that our modules raise."""

from __future__ import annotations


class HostError(Exception):
    """A failure whose message tells the operator what is wrong and what to do."""
