"""The variables that put a host on its tailnet."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...module_utils._core import names
from ...module_utils._system.tailscale import is_tailnet_address, is_tailscales
from . import readers as r
from .problems import Place

_ADMIN = names.Form(r"[\w.+-]{1,64}@[\w.-]{0,253}", "a user of the tailnet, such as alice or alice@example.com")


def _tag(found: str) -> str:
    return found if found.startswith("tag:") else f"tag:{found}"


def _admin(found: str) -> str:
    """In a policy, a user's name needs an @."""
    return found if "@" in found else f"{found}@"


def _resolver(value: Any, place: Place) -> str | None:
    found = r.text(value, place)
    if found is None or is_tailnet_address(found):
        return found
    place.refuse(f"{found[:80]!r} is not an address on a tailnet", "Remove it: other resolvers need no grant.")
    return None


def uses_headscale(settings: Mapping[str, Any]) -> bool:
    control = settings["tailscale_control"]
    return control == "headscale" if control else not is_tailscales(settings["tailscale_login_server"])


TAILNET: r.Fields = {
    "tailscale_auth_key": (r.secret, None),
    "tailscale_tags": (r.list_of(r.formed(names.TAG, _tag)), []),
    "tailscale_login_server": (r.url, None),
    "tailscale_control": (r.choice("tailscale", "headscale"), None),
    "tailscale_admins": (r.list_of(r.formed(_ADMIN, _admin)), []),
    "tailscale_resolvers": (r.list_of(_resolver), []),
    "tailscale_hostname": (r.formed(names.HOST_ADDRESS), None),
    "tailscale_ssh": (r.boolean, None),
    "tailscale_accept_dns": (r.boolean, None),
    "tailscale_timeout": (r.number(1, 3600), 60),
    "tailscale_apt_url": (r.url, "https://pkgs.tailscale.com/stable"),
    "tailscale_apt_key_fingerprint": (
        r.formed(names.KEY_FINGERPRINT, lambda found: found.replace(" ", "")),
        "2596A99EAAB33821893C0A79458CA832957F5868",
    ),
}
