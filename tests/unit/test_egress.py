"""sandbox.egress as people write it, and what follows from it."""

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._sandbox import egress_proxy, fence
from ansible_collections.clawfleet.sandbox.plugins.module_utils._verify import rules as verify_rules
from ansible_collections.clawfleet.sandbox.plugins.module_utils._vps.limits import Limits
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._report.findings import checks_of, denied_of

from .support import at, config_of, plan, refusals, sound, with_scout


def scout(egress, **keys):
    return {"openclaw_agents": {"scout": {"sandbox": {"egress": egress}, **keys}}}


@pytest.mark.parametrize(
    ("given", "read"),
    [
        ("PyPI.org., *.example.com:8443", ["pypi.org", "*.example.com:8443"]),
        (["https://pypi.org/", "pypi.org", "bücher.example"], ["pypi.org", "xn--bcher-kva.example"]),
        ("Public", ["public"]),
        ("none", None),
        (False, None),
        ([], None),
    ],
)
def test_spellings(given, read):
    proxies = sound(scout(given))["gw"]["gateway"]["proxies"]
    assert [proxy["allow"] for proxy in proxies] == ([read] if read else [])


@pytest.mark.parametrize(
    "entry",
    [
        "*",
        "*.com",
        "10.0.0.1",
        "0x7f.1",
        "[::1]",
        "localhost",
        "a.org/path",
        "a.org:0",
        "a.*.org",
        "a.org\nacl",
        "a|b.org",
    ],
)
def test_what_is_no_domain_is_refused(entry):
    assert "is not a domain" in refusals(scout([entry]))["openclaw_agents.scout.sandbox.egress[0]"]


@pytest.mark.parametrize("word", ["none", "public"])
def test_a_word_beside_domains_is_ambiguous(word):
    assert f"holds {word}" in refusals(scout([word, "a.org"]))["openclaw_agents.scout.sandbox.egress"]


def test_gateway_side_tools_stay_off():
    def denied(egress, **variables):
        plans, findings = plan(scout(egress, tools={"also_allow": ["web_fetch", "web_search"]}) | variables)
        deny = at(plans, "gw.gateway.config.agents.entries.scout.tools.deny")
        return sorted({"web_fetch", "web_search"} & set(deny)), len(findings.warnings)

    assert denied("a.org") == (["web_fetch", "web_search"], 2)
    assert denied("public") == (["web_fetch"], 1)
    assert denied("a.org", openclaw_acknowledge="agents.entries.scout.tools.web_fetch") == (["web_search"], 2)
    assert "tools" not in at(config_of(with_scout("sandbox: false")), "agents.entries.scout")


def test_verification_reads_the_proxys_rules_as_they_are_written():
    entries = ["a-b.org", "*.c.org:8443"]
    text = egress_proxy.config("f", listen="10.0.0.1:1", subnet="10.0.0.0/28", entries=entries, own=[])
    assert verify_rules.proxy_check(text, entries).verdict == "pass"
    assert verify_rules.proxy_check(text, entries[:1]).verdict == "fail"
    for added in ("http_access allow all", "acl names_443 dstdom_regex -n -i .", "acl listed all-of port_443"):
        assert verify_rules.proxy_check(f"{added}\n{text}", entries).verdict == "fail"


def test_verification_misses_no_dropping_rule_of_a_sandboxs_fence():
    openings, callers = [{"interface": "claw-1", "port": 1}], ["100.64.0.2"]
    table = fence.table(openings, {"port": 2, "callers": callers}, {"claw-1": "scout"}, 7)

    def sound_table(text):
        return all(check.verdict == "pass" for check in verify_rules.fence_checks(text, openings, 7, callers))

    assert sound_table(table)
    for rule in (
        "\t\tdrop\n",
        "\t\tgoto denied\n",
        "socket wildcard 1",
        "ip daddr 169.254",
        "meta skuid",
        "jump from_",
    ):
        assert not sound_table(table.replace(rule, "\t\tcounter\n")), rule


def test_only_a_domain_reaches_the_line_to_paste():
    denied = [
        {"agent": "a", "domain": name, "port": port, "count": 1}
        for name, port in [("b.org", 80), ("b.org", 443), ("1.2.3.4", 80), ("c.org", 22)]
    ]
    found = denied_of("gw", {"denied": denied}, [{"id": "a", "gateway": "gw", "egress": ["*.a.org"]}])
    assert [(one["line"], one["count"]) for one in found] == [
        ('egress: ["*.a.org", b.org]', 2),
        ('egress: ["*.a.org", "c.org:22"]', 1),
    ]


def test_the_audit_fails_on_a_critical_finding_or_on_none_at_all():
    def verdicts(audit):
        return [check["verdict"] for check in checks_of("gw", {"checks": [], "audit": audit})]

    findings = [{"severity": severity, "checkId": "x", "title": "t"} for severity in ("critical", "warn", "info")]
    assert (verdicts({"findings": findings}), verdicts({"findings": []}), verdicts({})) == (
        ["fail", "note"],
        ["pass"],
        ["fail"],
    )


def test_the_strictest_fleet_sets_a_shared_vpss_limits():
    loose, older = {"limits": {"egress": "public", "memory_mb": 64, "processes": 999, "disk_mb": 99999}}, {}
    assert Limits.strictest([loose, older]) == Limits("none", 64, 256, 5120)
    assert Limits.strictest([loose]).egress == "public"
