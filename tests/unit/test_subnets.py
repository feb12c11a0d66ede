"""Each agent's /28."""

from __future__ import annotations

from ipaddress import IPv4Network

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.errors import HostError
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.subnets import allocate
from hypothesis import given
from hypothesis import strategies as st

POOL = "10.9.0.0/24"


@given(st.lists(st.builds("10.9.0.{}/{}".format, st.integers(0, 255), st.integers(27, 32)), max_size=6))
def test_the_lowest_free_subnets_are_chosen(taken: list[str]) -> None:
    used = [IPv4Network(found, strict=False) for found in taken]
    free = [subnet for subnet in IPv4Network(POOL).subnets(new_prefix=28) if not any(map(subnet.overlaps, used))]
    wanted = {name: (str(subnet), str(subnet[1])) for name, subnet in zip("abc", free, strict=False)}
    assert allocate(POOL, taken, ["a", "b", "c"]) == wanted


@pytest.mark.parametrize(
    ("pool", "taken", "words"),
    [
        (POOL, ["10.0.0.0/8"], "no free /28 for a, b: .*docker_network_pool"),
        ("10.9.0.0/27", ["10.9.0.1"], "no free /28 for b:"),
        ("fd00::/64", [], "must be an IPv4 range"),
        ("pool", [], "must be an IPv4 range"),
    ],
)
def test_refusals(pool: str, taken: list[str], words: str) -> None:
    with pytest.raises(HostError, match=words):
        allocate(pool, taken, ["a", "b"])
