"""What we pass to the tailscale command, and read from it."""

from __future__ import annotations

import json

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system import tailscale


@pytest.mark.parametrize(
    ("secret", "key"),
    [
        ("tskey-auth-x", "tskey-auth-x"),
        ("0123abcd", "0123abcd"),
        ("tskey-client-x", "tskey-client-x?ephemeral=false&preauthorized=true"),
        ("tskey-client-x?ephemeral=true", "tskey-client-x?ephemeral=true&preauthorized=true"),
    ],
)
def test_an_oauth_secret_makes_a_lasting_node(secret: str, key: str) -> None:
    assert tailscale.server_key(secret) == key


def test_same_server() -> None:
    assert tailscale.same_server("https://login.tailscale.com/", "https://controlplane.tailscale.com")
    assert not tailscale.same_server("https://login.tailscale.com", "https://control.example")


def test_which_servers_are_tailscales() -> None:
    own = [None, "https://login.tailscale.com", "https://ControlPlane.tailscale.com:443/"]
    others = ["https://tailscale.com.example", "https://mytailscale.com", "https://example.com/tailscale.com"]
    assert [server for server in own + others if tailscale.is_tailscales(server)] == own


def test_flags() -> None:
    assert [tailscale.flag("accept_dns", False), tailscale.flag("hostname", "A")] == [
        "--accept-dns=false",
        "--hostname=A",
    ]


def test_settings_that_we_did_not_mention_are_kept() -> None:
    refusal = (
        "Error: changing settings via 'tailscale up' requires more flags:\n\n\ttailscale up --ssh --hostname='a b'\n"
    )
    assert tailscale.completed_flags(refusal) == ["--ssh", "--hostname=a b"]
    assert tailscale.completed_flags("backend error: invalid key") is None


def test_who_counts_as_joined() -> None:
    states = ("NoDaemon", "NeedsLogin", "Stopped", "Running")
    assert [state for state in states if tailscale.Node(state).joined] == ["Stopped", "Running"]


def test_tag_owners_can_be_pasted_into_a_policy() -> None:
    text = "".join(tailscale.tag_owners_lines(["tag:a", "tag:b"])).replace(",}", "}")
    assert json.loads(f"{{{text}}}") == {"tagOwners": {"tag:a": ["autogroup:admin"], "tag:b": ["autogroup:admin"]}}
