"""Text that goes into a unit, a Dockerfile, a shell file or an ssh config is refused, or stays text."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Callable

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._backends.sandbox_ssh import ssh_config
from ansible_collections.clawfleet.sandbox.plugins.module_utils._backends.ufw_firewall import bridge_rule
from ansible_collections.clawfleet.sandbox.plugins.module_utils._backends.vps_account import key_line
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.errors import HostError
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.names import bare_public_key
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway import unit as gateway_unit
from ansible_collections.clawfleet.sandbox.plugins.module_utils._sandbox import bridge as bridges
from ansible_collections.clawfleet.sandbox.plugins.module_utils._sandbox.image_recipe import Recipe
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Account
from hypothesis import given
from hypothesis import strategies as st

from .hostile import SPECIAL, TEXTS, examples
from .support import PUBLIC_KEY

SSH = {"bridge_address": "10.0.0.1", "bridge_port": 22022, "account": "me"}


def bridge_unit(name: str = "a", interface: str = "eth0", target: str = "vps") -> str:
    bridge = bridges.Bridge(name, interface, 2222, target, 22)
    return f"{bridges.unit_name(name)}\n{bridges.unit(bridge, 'f', fenced=True)}"


def ufw_rule(**given: str) -> str:
    return repr(bridge_rule("f", {"name": "a", "interface": "eth0", "port": 2222, "address": "10.0.0.1", **given}))


# Each with a value that it takes.
SINKS: dict[str, tuple[str, Callable[[str], str]]] = {
    "bridge name": ("zq", lambda text: bridge_unit(name=text)),
    "bridge interface": ("zq", lambda text: bridge_unit(interface=text)),
    "bridge target": ("zq", lambda text: bridge_unit(target=text)),
    "package": ("zq", lambda text: Recipe(packages=(text,)).dockerfile()),
    "own image": ("zq", lambda text: Recipe(image=text).dockerfile()),
    "refresh": ("zq", lambda text: Recipe(refresh=text).dockerfile()),
    "npm registry": ("http://zq", lambda text: Recipe(npm=("a",), npm_registry=text).dockerfile()),
    "base image": ("zq", lambda text: Recipe(base=text).dockerfile()),
    "suite": ("zq", lambda text: Recipe(bootstrap=True, suite=text).dockerfile()),
    "mirror": ("http://zq", lambda text: Recipe(apt_mirror=text).dockerfile()),
    "ssh address": ("zq", lambda text: ssh_config(SSH | {"bridge_address": text})),
    "ssh account": ("zq", lambda text: ssh_config(SSH | {"account": text})),
    "ufw rule's name": ("zq", lambda text: ufw_rule(name=text)),
    "ufw interface": ("zq", lambda text: ufw_rule(interface=text)),
    "key's source": ("zq", lambda text: str(key_line("f", {"name": "a", "public_key": PUBLIC_KEY, "source": text}))),
    "command's user": ("zq", lambda text: gateway_unit.command(Account(text, 1, 1, "/home/a"), "/n", "/p")),
    "variable name": ("zq", lambda text: gateway_unit.environment_file({text: "x"})),
    "service user": ("zq", lambda text: gateway_unit.unit(Account(text, 1, 1, "/home/a"), "f", fenced=True)),
    "service home": ("/zq", lambda text: gateway_unit.unit(Account("a", 1, 1, text), "f", fenced=True)),
}


def assert_refused_or_one_plain_word(sink: str, text: str) -> None:
    good, render = SINKS[sink]
    plain = render(good)
    try:
        rendered = render(text)
    except HostError:
        return
    assert re.fullmatch(r"[\w/][\w.:/@=+~\[\]-]*", text, re.ASCII)
    assert rendered == plain.replace(good, text)


@pytest.mark.parametrize("sink", SINKS)
def test_each_special_character_at_each_place(sink: str) -> None:
    good = SINKS[sink][0]
    for special in SPECIAL:
        for text in (special + good, good + special, f"{good}{special}z", f"-{good}"):
            assert_refused_or_one_plain_word(sink, text)


@examples(300)
@given(st.sampled_from(sorted(SINKS)), TEXTS)
def test_any_text(sink: str, text: str) -> None:
    assert_refused_or_one_plain_word(sink, SINKS[sink][0] + text)


@given(TEXTS, TEXTS)
def test_a_shell_reads_the_environment_file_back_unchanged(first: str, second: str) -> None:
    script = gateway_unit.environment_file({"A": first, "B": second}).encode()
    command = ["sh", "-euc", '. /dev/stdin; printf "%s\\0%s" "$A" "$B"']
    assert (
        subprocess.run(command, input=script, capture_output=True, check=True).stdout == f"{first}\0{second}".encode()
    )


@pytest.mark.parametrize("text", [f"{PUBLIC_KEY}\n{PUBLIC_KEY}", f'command="x" {PUBLIC_KEY}', "BEGIN PRIVATE KEY abc"])
def test_only_one_bare_public_key_is_taken(text: str) -> None:
    with pytest.raises(HostError, match=r"\.pub file") as refusal:
        bare_public_key(text, "key")
    assert "abc" not in str(refusal.value)
