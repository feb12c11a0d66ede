"""Each parser, given hostile or damaged text, answers or refuses in its own words. It never crashes."""

from __future__ import annotations

import base64
import contextlib
import ipaddress
import json
import re
import shlex
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs

import json5
import pytest
import yaml
from ansible.parsing.dataloader import DataLoader
from ansible.template import Templar, trust_as_template
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core import config_diff, json5_edit
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core import names as forms
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.agent_entries import merge_patch
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.discord_token import bot_id
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.egress_rules import parse_destination
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.errors import HostError
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.marked_block import block_of, with_block
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.subnets import allocate
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway.cli import parse_verdict
from ansible_collections.clawfleet.sandbox.plugins.module_utils._sandbox import egress_proxy
from ansible_collections.clawfleet.sandbox.plugins.module_utils._sandbox import fence as fence_rules
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system import tailscale
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Host
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.network import parse_listeners
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.ufw import parse_rules
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.ufw_policy import parse_service
from ansible_collections.clawfleet.sandbox.plugins.module_utils._verify import rules as verify_rules
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._import import text as import_text
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._import.draft import ImportRefusedError
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._report.findings import denied_of
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._report.review import MANIFEST, write_review
from hypothesis import example, given
from hypothesis import strategies as st

from .hostile import JSON, TEXTS, damaged
from .import_support import imported
from .support import SECRET

CONFIG = """{ // mine
  gateway: {port: 18789, auth: {token: "${TOKEN}"}},
  agents: {list: [{id: 'main', /* host */ identity: {name: "Ann"}},
    {id: "box", workspace: "~/box", sandbox: {mode: "all", docker: {memory: "1g", binds: ["/srv/a:/a:ro"]}}},]},
}"""
UFW = "### tuple ### allow tcp 22 0.0.0.0/0 any 192.0.2.0/24 in_eth0 comment=737368\n"
refused = contextlib.suppress(HostError)


@given(damaged(CONFIG), st.dictionaries(TEXTS | st.just("gateway"), JSON, max_size=2))
def test_a_config_is_refused_or_edited_to_the_wanted_value(text: str, patch: Any) -> None:
    try:
        old = json5_edit.load(text)
    except HostError:
        return
    new = merge_patch(old, patch)
    assert json.loads(json.dumps(json5.loads(json5_edit.rewrite(text, old, new)))) == new


@given(damaged(CONFIG))
def test_a_damaged_config_is_imported_or_refused(text: str) -> None:
    with contextlib.suppress(ImportRefusedError):
        assert imported(text).planned["gateway"]


@given(TEXTS)
def test_ansible_reads_imported_text_back_unrendered(text: str) -> None:
    loaded = DataLoader().load(trust_as_template(import_text._yaml({"value": text, "keys": {text: 1}})))
    assert Templar().template(loaded) == {"value": text, "keys": {text: 1}}


@given(st.sampled_from(["https://*.Bücher.example.:8443/", "a-b.example"]).flatmap(damaged))
def test_a_destination_is_a_plain_domain_and_squid_gets_only_that(text: str) -> None:
    try:
        found = parse_destination(text)
    except HostError:
        return
    assert parse_destination(str(found)) == found
    assert re.fullmatch(r"[a-z0-9_.-]+", found.domain)
    rules = [line.split() for line in egress_proxy.access_rules(subnet="all", entries=[text], own=[]).splitlines()]
    (pattern,) = {word for words in rules if "dstdom_regex" in words for word in words[5:]}
    names = (found.domain, f"a.{found.domain}", f"a{found.domain}", f"{found.domain}.a", found.domain.replace(".", "a"))
    assert [name for name in names if re.search(pattern, name)] == [names[found.subdomains]]


@given(damaged("api.example.com"), st.integers(0, 99999))
@example("1.e-5", 443)
def test_a_denied_name_gives_a_line_that_allows_just_that(domain: str, port: int) -> None:
    denied = {"denied": [{"agent": "a", "domain": domain, "port": port, "count": 1}]}
    for found in denied_of("gw", denied, [{"id": "a", "gateway": "gw", "egress": ["b.example"]}]):
        assert yaml.safe_load(found["line"]) == {"egress": ["b.example", found["domain"]]}


@given(damaged("60000:61000/udp") | JSON)
def test_a_service_is_a_range_of_ports(text: object) -> None:
    with refused:
        for rule in parse_service(text):
            assert all(port.isascii() and 0 < int(port) < 2**16 for port in rule.ports.split(":"))
            assert shlex.split(str(rule)) == rule.words()


@given(damaged("10.213.0.0/20"))
def test_a_pool_gives_subnets_that_hold_their_first_address(pool: str) -> None:
    with refused:
        for subnet, first in allocate(pool, ["10.213.0.0/28"], ["a", "b"]).values():
            assert ipaddress.ip_address(first) in ipaddress.ip_network(subnet)


@given(TEXTS)
def test_any_comment_on_a_ufw_rule_is_read_back(comment: str) -> None:
    assert [rule.comment for rule in parse_rules(UFW.replace("737368", comment.encode().hex()))] == [comment]


@given(damaged(UFW))
def test_a_damaged_ufw_rule_does_not_hide_the_next(line: str) -> None:
    with refused:
        rules = parse_rules(f"{line}\n{UFW}")
        assert [rule.covers(22, "tcp") for rule in rules][-1]


@given(TEXTS.map(lambda text: text[:15].replace(")", "")))
@example("a\nb")
def test_a_programs_name_cannot_hide_or_add_a_listener(name: str) -> None:
    """Any user can name a process, and ss prints the name as it is."""
    lines = (f'tcp LISTEN 0 128 0.0.0.0:{port} 0.0.0.0:* users:(("{name}",pid=7,fd=3))\n' for port in (22, 80))
    assert [found.port for found in parse_listeners("".join(lines))] == [22, 80]


@given(damaged('{"valid": false, "issues": [{"path": "a", "message": "b"}], "warnings": []}') | JSON.map(json.dumps))
def test_only_a_clear_yes_from_openclaw_is_a_yes(text: str) -> None:
    with contextlib.suppress(ValueError):
        assert parse_verdict(text).errors or json.loads(text)["valid"]


@given(damaged(base64.b64encode(b"900000000000000001").decode() + ".abc.def"))
def test_a_bots_id_is_digits(token: str) -> None:
    assert re.fullmatch(r"[0-9]*", bot_id(token) or "")


@given(TEXTS)
def test_an_oauth_secret_keeps_its_text_and_gains_both_settings(text: str) -> None:
    secret = f"{tailscale.OAUTH_PREFIX}a{text}"
    bare, _, query = tailscale.server_key(secret).partition("?")
    assert bare == secret.partition("?")[0]
    assert parse_qs(query).keys() >= {"ephemeral", "preauthorized"}


@given(TEXTS, st.integers(10, 64))
def test_any_name_becomes_an_id_and_stays_it(text: str, limit: int) -> None:
    found = forms.ascii_name(text, limit)
    assert re.fullmatch(rf"[a-z0-9][a-z0-9_-]{{0,{limit - 1}}}", found)
    assert forms.ascii_name(found, limit) == found


@given(JSON, JSON, st.sampled_from(["token", "apiKey", "env"]))
def test_a_diff_of_any_configs_hides_their_secrets(old: Any, new: Any, key: str) -> None:
    before, after = config_diff.describe({"a": old, key: f"{SECRET}1"}, {"a": new, key: [f"{SECRET}2"]})
    assert key in after
    assert SECRET not in before + after


@given(damaged(with_block("mine", "ours")))
def test_a_damaged_block_is_shown_safely_and_mended(text: str) -> None:
    assert block_of(text).replace("\n", "").isprintable()
    assert block_of(with_block(text, "ours")) == "ours"


FENCE = fence_rules.table([{"interface": "claw-a", "port": 2222}], {"port": 1, "callers": []}, {"claw-a": "a"}, 7)
SQUID = egress_proxy.config("f", listen="10.0.0.1:1", subnet="10.0.0.0/28", entries=["a.example"], own=[])


@given(damaged(FENCE), damaged(SQUID))
def test_damaged_rules_that_lack_their_guard_never_pass(fence: str, squid: str) -> None:
    lost = fence.replace('"claw-*" jump from_sandbox', '"claw-*" accept')
    assert "fail" in {check.verdict for check in verify_rules.fence_checks(lost, [], 7, [])}
    assert verify_rules.proxy_check(squid.replace("deny private", "allow private"), ["a.example"]).verdict == "fail"


@given(damaged('["gw/plan.json", "report.html"]') | JSON.map(json.dumps))
def test_a_damaged_manifest_of_a_plan_is_refused_or_replaced(
    tmp_path_factory: pytest.TempPathFactory, text: str
) -> None:
    manifest = Path(tmp_path_factory.getbasetemp(), MANIFEST)
    manifest.write_bytes(text.encode())
    rehearsal = Host(check_mode=True)
    # The action turns these two into advice.
    with contextlib.suppress(OSError, ValueError):
        write_review(rehearsal, manifest.parent, {"a": ""})
        assert rehearsal.changes[-1].after == '[\n  "a"\n]\n'
