"""The plugins that a gateway's config turns on: the files of our own, and the pins of those from npm."""

from __future__ import annotations

from ...module_utils._core.budgets import has_budgets
from ...module_utils._core.config_keys import dig
from ...module_utils._core.names import PLUGIN_ID
from .._inventory.locks import SHIPPED
from .._plan.types import Plugin
from .discovered import Data

_BUDGETS = "budget-"


def has_plugin(config: Data) -> bool:
    return bool(dig(config, "plugins", "entries", PLUGIN_ID).get("enabled"))


def plugin_files(config: Data) -> dict[str, str]:
    """Without what a file manager or an editor has left there. The trim keeps the files as hosts have them."""
    found = sorted((SHIPPED / "plugin").glob("[!.]*")) if has_plugin(config) else []
    files = {path.name: path.read_text(encoding="utf-8").rstrip() for path in found if path.suffix in (".js", ".json")}
    if files and has_budgets(config):
        return {**files, "package.json": files["package.json"].replace("./index.js", f"./{_BUDGETS}index.js")}
    # A changed file restarts a gateway, so one without a budget is spared these.
    return {name: text for name, text in files.items() if not name.startswith(_BUDGETS)}


def plugin_packages(plugins: list[Plugin]) -> list[Data]:
    """As the openclaw_gateway module takes them."""
    return [{key: value for key, value in plugin.items() if value and key not in ("id", "tools")} for plugin in plugins]
