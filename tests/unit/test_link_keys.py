"""Two gateways arrive at the same tokens, with real OpenSSL, and nobody else does."""

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.names import TAILNET_ADDRESS
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway import link_keys as keys
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Host

from .support import needs_root

pytestmark = needs_root


@pytest.fixture
def on(tmp_path, monkeypatch):
    def switch(gateway, **peers):
        for name, suffix in {"KEY_PATH": "", "NEXT_PATH": ".next", "PREVIOUS_PATH": ".previous"}.items():
            monkeypatch.setattr(keys, name, str(tmp_path / f"{gateway}{suffix}"))
        monkeypatch.setattr(keys, "known_peers", lambda: {name: {"public_key": key} for name, key in peers.items()})
        return Host()

    return switch


def test_both_ends_agree_and_every_other_token_differs(on):
    a, b, c = (keys.ensure_key(on(name)) for name in "abc")
    at_a = keys.pair_tokens(on("a", b=b), {"TO": "b", "FROM": "b", "LOCAL": None}, "a's")
    at_b = keys.pair_tokens(on("b", a=a), {"TO": "a", "FROM": "a", "LOCAL": None}, "b's")
    at_c = keys.pair_tokens(on("c", a=a), {"TO": "a"}, "c's")
    unlinked = keys.pair_tokens(on("a"), {"TO": "b"}, "a's")
    assert (at_a["TO"], at_a["FROM"]) == (at_b["TO"], at_b["FROM"])
    assert len({token for [token] in (*at_a.values(), at_b["LOCAL"], at_c["TO"], unlinked["TO"])}) == 6
    assert len({a, b, c}) == 3


def test_a_key_is_kept_and_a_damaged_one_replaced(on, tmp_path):
    first = keys.ensure_key(on("a"))
    assert (keys.ensure_key(host := on("a")), host.changes) == (first, [])
    assert (tmp_path / "a").stat().st_mode & 0o777 == 0o600
    (tmp_path / "a").write_text("damaged")
    assert keys.ensure_key(Host(check_mode=True)) is None
    assert keys.ensure_key(on("a")) not in (None, first)


def test_a_token_lands_only_under_its_key():
    config = {"peer": {"token": "${A}"}, "identity": {"name": "${A}"}, "token": "${THEIRS}"}
    assert keys.with_tokens(config, {"A": ["x", "y"]}) == {**config, "peer": {"token": "x"}}


def test_only_tailnet_addresses_reach_a_rule():
    assert all(TAILNET_ADDRESS.matches(f"100.{second}.{n}.{n}") for second in (64, 127) for n in range(256))
    others = ("100.63.0.1", "100.128.0.1", "100.64.0.256", "100.64.0.01", "0.0.0.0", "100.64.0.1 accept")
    assert not any(map(TAILNET_ADDRESS.matches, others))
