"""The variables that put a host on its tailnet."""

from __future__ import annotations

from ...module_utils._core import names
from . import readers as r


def _tag(found: str) -> str:
    return found if found.startswith("tag:") else f"tag:{found}"


TAILNET: r.Fields = {
    "tailscale_auth_key": (r.secret, None),
    "tailscale_tags": (r.list_of(r.formed(names.TAG, _tag)), []),
    "tailscale_login_server": (r.url, None),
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
