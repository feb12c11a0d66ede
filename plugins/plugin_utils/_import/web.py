"""Web search, the embedding of memory, and the Control UI on the tailnet."""

from __future__ import annotations

from ...module_utils._core.config_keys import dig, given
from .._inventory.model import Data
from .._inventory.readers import url
from .._inventory.secret_marker import is_secret_marker
from .._inventory.web_schema import WEB
from .._plan.features.web import BUNDLED, TOOL, needs_key
from .agents import old_tools
from .draft import Draft, Kind, UnfitError, as_read
from .release import best_known, stand_in
from .secrets import as_literal, claim_secret

SEARCH = ("tools", "web", "search")
MEMORY = ("memory", "search")
SERVE = ("gateway", "tailscale")
# With no provider named, OpenClaw takes this one before any other that has a key.
_FIRST = "brave"
_USUAL_MODELS = {"openai": "text-embedding-3-small", "gemini": "gemini-embedding-001"}


def _settings(plugin: str) -> tuple[str, ...]:
    return ("plugins", "entries", plugin, "config", "webSearch")


def search_provider(draft: Draft) -> str | None:
    if draft.get(*SEARCH, "enabled") is False:
        return None
    has_key = draft.get(*_settings(_FIRST), "apiKey") or f"{_FIRST.upper()}_API_KEY" in draft.old_variables
    return str(draft.get(*SEARCH, "provider") or _FIRST * bool(has_key)).strip().lower() or None


def translate_search(draft: Draft) -> None:
    provider, catalogue = str(search_provider(draft)), best_known(draft.release).facts["plugins"]
    plugins = BUNDLED | {name: plugin for plugin, entry in catalogue.items() for name in entry.get("search", [])}
    if (plugin := plugins.get(provider)) is None or draft.get("plugins", "entries", plugin, "enabled") is False:
        raise UnfitError("its provider's plugin is not one of OpenClaw's own, or is off")
    key, address = ((*_settings(plugin), name) for name in ("apiKey", "baseUrl"))
    search: Data = {"provider": provider, "api_key": None}
    if is_secret_marker(as_literal(draft, draft.get(*key))):
        search["api_key"] = claim_secret(draft, key)
    elif needs_key(search):
        search["api_key"] = False
        draft.note(Kind.TRANSLATED, (), "openclaw_search has api_key: false, so its key still comes from where it did")
    search = given(**search, base_url=draft.move(address, url, "openclaw_search.base_url"))
    draft.variables["openclaw_search"] = search
    if plugin in catalogue and not stand_in(draft.release).pin(catalogue[plugin]["spec"]):
        draft.unlocked["openclaw_search"] = {"provider": next(iter(BUNDLED))}
    for name in ("provider", "enabled"):
        draft.take(*SEARCH, name)
    agents = [agent for agent in draft.agents if TOOL in old_tools(draft, agent).known]
    # It would be a new tool in the sandbox of one that had it only outside.
    for agent in (agent for agent in agents if draft.is_sandboxed(agent) or not draft.agents[agent]["sandbox"]):
        draft.agents[agent]["web"] = True
    draft.note(Kind.TRANSLATED, (*SEARCH, "provider"), "is now openclaw_search, and each agent that searched has web")


def translate_embeddings(draft: Draft) -> None:
    settings = dig(draft.config, *MEMORY)
    provider = str(settings.get("provider"))
    model = settings.get("model") or _USUAL_MODELS.get(provider)
    if settings.get("enabled") is False or not isinstance(model, str) or provider in ("None", "none", "auto", "google"):
        return
    if found := as_read(WEB["openclaw_embeddings"][0], f"{provider}/{model}"):
        draft.variables["openclaw_embeddings"] = found
        for key in ("provider", "model"):
            draft.take(*MEMORY, key)
        draft.note(Kind.TRANSLATED, (*MEMORY, "provider"), "is now openclaw_embeddings")


def translate_serve(draft: Draft) -> None:
    if draft.get(*SERVE, "mode") != "serve" or draft.get("gateway", "tls", "enabled"):
        return
    draft.take(*SERVE)
    draft.variables["openclaw_control_ui"] = "tailnet"
    draft.note(Kind.TRANSLATED, SERVE, "is now openclaw_control_ui, at the host's own name on the tailnet")
    if draft.take(*(path := ("gateway", "auth", "allowTailscale"))) is not False:
        draft.note(Kind.TIGHTENED, path, "is now off, so the Control UI asks everybody for the token")
    text = "Before site.yml, see that `tailscale serve status` has no route for / but the gateway's foreground one"
    draft.note(Kind.TO_DO, (), text)
