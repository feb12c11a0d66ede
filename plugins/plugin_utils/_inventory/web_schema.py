"""A gateway's variables for search, memory and the Control UI, and what `web` adds to a sandbox."""

from __future__ import annotations

from typing import Any

from ...module_utils._core.names import LABEL
from . import readers as r
from .problems import Place

PAGE_READER = "lynx"
_SEARCH: r.Fields = {
    "provider": (r.formed(LABEL, str.lower), None),
    "api_key": (r.secret, None),
    "base_url": (r.url, None),
}
_SEARCH_HINTS = {"apiKey": "Write api_key.", "baseUrl": "Write base_url."}


def _embeddings(value: Any, place: Place) -> str | None:
    found = None if value is False else r.text(value, place)
    if found is None or found.lower() == "none":
        return None
    provider, _slash, model = found.partition("/")
    if not (LABEL.matches(provider) and model):
        place.refuse("is not a provider and a model", "Write it like openai/text-embedding-3-small, or write none.")
    elif provider.lower() == "anthropic":
        place.refuse("names Anthropic, which has no embedding model", "Use another provider, or write none.")
    else:
        return found
    return None


WEB: r.Fields = {
    "openclaw_search": (r.record(_SEARCH, required=("provider",), hints=_SEARCH_HINTS), None),
    "openclaw_embeddings": (_embeddings, None),
    "openclaw_control_ui": (r.choice("loopback", "tailnet"), "loopback"),
}


def with_page_reader(sandbox: dict[str, Any]) -> dict[str, Any]:
    """The user's own image may have no apt."""
    packages = sandbox["packages"]
    if not sandbox["egress"] or sandbox["image"] or PAGE_READER in packages["apt"]:
        return sandbox
    return {**sandbox, "packages": {**packages, "apt": [*packages["apt"], PAGE_READER]}}
