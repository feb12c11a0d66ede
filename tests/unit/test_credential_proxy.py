"""The credential proxy's files, with real OpenSSL and git, and what verification makes of them."""

import os
import subprocess

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.errors import HostError
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway import credential_proxy, credential_units
from ansible_collections.clawfleet.sandbox.plugins.module_utils._sandbox import credential_config, egress_proxy, fence
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Host
from ansible_collections.clawfleet.sandbox.plugins.module_utils._verify import credentials as verify
from ansible_collections.clawfleet.sandbox.plugins.module_utils._verify import rules as verify_rules

from .support import SECRET


def credential(name, hosts, *allow, **keys):
    given = {"name": name, "placeholder": f"placeholder-for-{name}", "secret": name, "header": None, "username": "git"}
    return {**given, "hosts": hosts, "allow": list(allow), **keys}


CREDENTIALS = [
    credential("ALL", ["a.example", "b.example:8443"], "/acme/*", "GET,HEAD /user", header="X-Key"),
    credential("APP", ["a.example"], "GET,HEAD /acme/app.git/info/refs", "POST /acme/app.git/git-upload-pack"),
]
ITEM = {"name": "coder", "address": "10.0.0.1", "subnet": "10.0.0.0/28", "allow": [], "credentials": CREDENTIALS}
PARSED = credential_proxy.credentials_of(ITEM)


def passes(*checks):
    return all(check.verdict == "pass" for check in checks)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"name": "A B"}, "name of each credential of coder must be"),
        ({"name": "ALL"}, "same name or placeholder"),
        ({"placeholder": "PLACEHOLDER-for-all"}, "same name or placeholder"),
        ({"placeholder": "placeholder-with-a-'"}, "placeholder of coder's credential APP must be"),
        ({"hosts": ["a.example\n    server"]}, "is not a domain"),
        ({"allow": []}, "needs both hosts and allow"),
        ({"allow": ["/a } || TRUE"]}, "is not a path"),
        ({"header": "Host"}, "header of coder's credential APP must be"),
        ({"username": "$(id)"}, "username of coder's credential APP must be"),
    ],
)
def test_the_module_checks_its_input_itself(keys, words):
    with pytest.raises(HostError, match=words):
        credential_proxy.route({**ITEM, "credentials": [CREDENTIALS[0], CREDENTIALS[1] | keys]})


@pytest.mark.parametrize("value", [None, "", f"{SECRET}\r\nX-Other: 1", f"{SECRET}\u00e9", SECRET * 600])
def test_a_secret_that_no_header_can_hold_changes_nothing_and_is_not_shown(value):
    host = Host(check_mode=True)
    with pytest.raises(HostError, match="coder's credential APP") as error:
        credential_proxy.ensure_proxies(host, "f", [ITEM], {"ALL": "sound", "APP": value})
    assert SECRET not in str(error.value)
    assert host.changes == []


def test_two_agents_never_share_an_address():
    first_at = {}
    names = (f"agent{number}" for number in range(100_000))
    second = next(name for name in names if first_at.setdefault(credential_proxy.names.address_of(name), name) != name)
    items = [{**ITEM, "name": name} for name in (first_at[credential_proxy.names.address_of(second)], second)]
    with pytest.raises(HostError, match="would get one address"):
        credential_proxy.ensure_proxies(Host(check_mode=True), "f", items, {"ALL": "a", "APP": "b"})


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("a.example/acme/app.git", "APP"),
        ("a.example/acme/app.github", "ALL"),
        ("b.example:8443/acme/app.git", "ALL"),
        ("b.example/acme/app.git", None),
        ("a.example.org/acme/app.git", None),
    ],
)
def test_git_offers_the_narrowest_credential(tmp_path, url, name):
    (tmp_path / "config").write_text(credential_config.git_config("f", PARSED))
    variables = {"PATH": os.environ["PATH"], "GIT_CONFIG_SYSTEM": str(tmp_path / "config"), "GIT_TERMINAL_PROMPT": "0"}
    asked = {"input": f"url=https://{url}\n", "env": variables, "cwd": tmp_path}
    said = subprocess.run(["git", "credential", "fill"], **asked, capture_output=True, text=True, check=False).stdout
    assert said.splitlines()[2:] == (["username=git", f"password=placeholder-for-{name}"] if name else [])


def test_certificates_are_renewed_under_one_authority_unless_that_is_damaged(tmp_path, monkeypatch):
    trust, others = tmp_path / "trust", tmp_path / "others.pem"
    trust.mkdir()
    others.write_text("# the host's\n")
    monkeypatch.setattr(credential_units, "HOST_AUTHORITIES", others)

    def certify(name):
        subprocess.run(["sh", "-c", credential_units.certify_script("f", tmp_path, trust, [name])], check=True)
        strictly = ("-x509_strict", "-purpose=sslserver", f"-verify_hostname={name}", f"-CAfile={trust}/bundle.pem")
        subprocess.run(["openssl", "verify", *strictly, tmp_path / "leaf.pem"], check=True)
        return (trust / "authority.pem").read_text()

    first = certify("a.example")
    assert certify("b.example") == first
    (tmp_path / "signer.pem").write_text(first)
    assert (second := certify("b.example")) != first
    assert {path.name: path.read_text() for path in trust.iterdir()} == {
        "authority.pem": second,
        "bundle.pem": second + others.read_text(),
    }
    assert "PRIVATE" not in second
    assert {(tmp_path / name).stat().st_mode & 0o777 for name in ("signer.pem", "leaf.pem")} == {0o600}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("verify required", "verify none"),
        ("sni str(a.example)", "sni str(c.example)"),
        ("ipv4) str(a.example)", "ipv4) req.hdr(host)"),
        ("if plain {", "if {"),
        ("-m str /user", "-m beg /user"),
        ("method POST", "method POST PUT"),
        (" if shows_APP allows_APP", " if shows_APP"),
        ("    acl filled", "    http-request set-var(txn.allows_APP) bool(1)\n    acl filled"),
        ("    acl one_host", "    http-request set-header A %[str(APP),map(/x)]\n    acl one_host"),
        ("backend b.example:8443\n", "backend c.example:8443\n"),
        ("http-request return", "# "),
        ("del-header Set-Cookie", "del-header Other"),
        ("del-header X-Original-URL", "del-header Other"),
        ("content reject", "content accept"),
    ],
)
def test_verification_sees_an_edit_to_the_config(old, new):
    text = credential_config.config("f", PARSED, egress=["a.example"], caller="127.128.0.1")
    assert passes(*verify.config_checks(text, CREDENTIALS))
    assert not passes(*verify.config_checks(text.replace(old, new, 1), CREDENTIALS))


@pytest.mark.parametrize("entries", [[], ["c.example"], ["public"]])
def test_verification_reads_squids_route(entries):
    route = credential_proxy.route(ITEM)
    text = egress_proxy.config("f", listen="10.0.0.1:1", subnet="10.0.0.0/28", entries=entries, own=[], route=route)
    assert passes(verify.route_check(text, CREDENTIALS), verify_rules.proxy_check(text, entries, has_credentials=True))
    assert not passes(verify_rules.proxy_check(text, entries))
    assert not passes(verify.route_check(text, CREDENTIALS[1:]))
    assert not passes(verify.route_check(f"always_direct allow all\n{text}", CREDENTIALS))
    unlimited = text.replace("!credential why", "!all")
    assert passes(verify_rules.proxy_check(unlimited, entries, has_credentials=True)) == (entries == ["public"])


@pytest.mark.parametrize("rule", ["meta skgid 8 jump", "meta skuid 7 jump", "meta skuid 7 return", "ct state new drop"])
def test_verification_reads_the_fence(rule):
    table = fence.table([], proxy_uid=7, credentials_gid=8)
    assert passes(*verify_rules.fence_checks(table, [], 7, None, 8))
    assert not passes(*verify_rules.fence_checks(table.replace(rule, "counter"), [], 7, None, 8))
    assert not passes(*verify_rules.fence_checks(table, [], 7, None))
