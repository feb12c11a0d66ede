"""A gateway's variables for search, memory and the Control UI."""

from __future__ import annotations

from . import readers as r

WEB: r.Fields = {
    "openclaw_search": (r.record({"provider": (r.text, None), "api_key": (r.secret, None)}), None),
    "openclaw_control_ui": (r.choice("loopback", "tailnet"), "loopback"),
}
