"""sandbox.credentials as people write it, and what the plan makes of it."""

import json

import pytest
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._inventory.model import HostInput
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._plan.credentials import credential_secrets
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._plan.fleet import plan_fleet
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.mcp_servers import withheld
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.rotation import KINDS, Rotation

from .support import SECRET, at, plan, refusals, sound

WHERE = "openclaw_agents.Coder.sandbox.credentials"
GITHUB = {"secret": SECRET, "hosts": ["github.com"], "allow": ["/acme/app.git/*"]}
NAMED = {"openclaw_secrets": {"github": SECRET, "other": "another"}}


def fleet(sandbox=None, agent=None, name="GH_TOKEN", **keys):
    own = {"credentials": {name: {**GITHUB, **keys}}, **(sandbox or {})}
    return {"openclaw_agents": {"Coder": {"sandbox": own, **(agent or {})}, "scout": {}}, "openclaw_docker": "broker"}


def gateway(variables):
    return sound(variables)["gw"]["gateway"]


def docker(variables, agent="coder"):
    return at(gateway(variables), f"config.agents.entries.{agent}.sandbox.docker")


def warnings(variables):
    return " ".join(found.what for found in plan(variables)[1].warnings)


def test_the_sandbox_gets_a_placeholder_and_the_plan_no_secret():
    planned = gateway(fleet())
    ((credential,),) = [proxy["credentials"] for proxy in planned["proxies"]]
    assert docker(fleet())["env"]["GH_TOKEN"] == credential["placeholder"]
    assert docker(fleet())["binds"] == ["/var/lib/clawfleet/trust/coder:/opt/agent-trust:ro"]
    assert (planned["proxies"][0]["allow"], len(planned["openings"])) == ([], 1)
    assert SECRET not in json.dumps(sound(fleet()))


def test_only_a_credentials_name_shapes_the_sandbox_and_no_other_agents():
    assert docker(fleet(secret="new", hosts="gitlab.com", allow="GET /x", header="X-Key")) == docker(fleet())
    assert docker(fleet(name="OTHER")) != docker(fleet())
    assert docker(fleet(), "scout") == docker({"openclaw_agents": {"scout": {}}}, "scout")


def test_each_agent_has_its_own_placeholder():
    both = {"openclaw_agents": {name: {"sandbox": {"credentials": {"A": GITHUB}}} for name in ("coder", "scout")}}
    assert docker(both)["env"]["A"] != docker(both, "scout")["env"]["A"]


@pytest.mark.parametrize(
    ("key", "given", "read"),
    [
        ("hosts", "GitHub.com., https://git.example.com:8443/ github.com:443", ["github.com", "git.example.com:8443"]),
        ("allow", "post, get /a/*", ["GET,HEAD,POST /a/*"]),
        ("allow", ["/projects/acme%2Fapp", " DELETE  /@acme/x "], ["/projects/acme%2Fapp", "DELETE /@acme/x"]),
    ],
)
def test_spellings(key, given, read):
    assert gateway(fleet(**{key: given}))["proxies"][0]["credentials"][0][key] == read


@pytest.mark.parametrize(
    ("keys", "where", "words"),
    [
        ({"hosts": None}, "hosts", "is missing"),
        ({"hosts": []}, "hosts", "must have from 1 to 20"),
        ({"hosts": ["*.github.com"]}, "hosts[0]", "stands for many hosts"),
        ({"hosts": ["http://github.com"]}, "hosts[0]", "only over HTTPS"),
        ({"hosts": ["10.0.0.1"]}, "hosts[0]", "is not a domain"),
        ({"hosts": ["public"]}, "hosts[0]", "is not a domain"),
        ({"secret": ""}, "secret", "is missing"),
        ({"secret": {"from_secret": "nope"}}, "secret.from_secret", "names nothing"),
        *(({"allow": empty}, "allow", "is empty") for empty in (None, "")),
        *(({"allow": empty}, "allow", "must have from 1") for empty in ([], [None], [" "])),
        *(
            ({"allow": [rule]}, "allow[0]", "is not a path")
            for rule in ("acme/*", "/a/*/b", "/a?b", "/a }", "/a\n/b", "/$HOME", "/a'", "/a#", "/%0a", "GET")
        ),
        ({"allow": ["/a/%2e./*"]}, "allow[0]", "no such path"),
        ({"allow": ["TRACE /a"]}, "allow[0]", "TRACE is not one of"),
        *(({"header": name}, "header", "is not the name") for name in ("Host", "content-length", "A: b", "A)")),
        ({"username": "a; id"}, "username", "is not up to"),
        ({"token": SECRET}, "token", "Write it under secret"),
    ],
)
def test_mistakes(keys, where, words):
    found = refusals(fleet(**keys))
    assert words in found[f"{WHERE}.GH_TOKEN.{where}"]
    assert SECRET not in str(found)


@pytest.mark.parametrize(
    ("variables", "where", "words"),
    [
        (fleet({"mode": "off"}), WHERE, "need a sandbox"),
        (fleet({"scope": "shared"}), WHERE, "needs a sandbox of the agent's own"),
        (fleet({"permissions": ["shell"]}), WHERE, "does not go with the permissions"),
        (fleet({"credentials": {"A": SECRET}}), f"{WHERE}.A", "must be a mapping"),
        (fleet(name="A-B"), f"{WHERE}.A-B", "its name is not"),
        *((fleet(name=name), f"{WHERE}.{name}", "needs for itself") for name in ("https_proxy", "SSL_CERT_FILE")),
        (fleet({"env": {"GIT_SSL_CAINFO": "/a"}}), "openclaw_agents.Coder.sandbox.env.GIT_SSL_CAINFO", "is set from"),
        (fleet({"mounts": ["/srv/a:/opt/agent-trust"]}), "openclaw_agents.Coder.sandbox.mounts", "for itself"),
        ({**fleet(), "openclaw_sandbox": {"credentials": {"A": GITHUB}}}, "openclaw_sandbox.credentials", "default"),
    ],
)
def test_what_does_not_go_with_credentials(variables, where, words):
    found = refusals(variables)
    assert words in found[where]
    assert SECRET not in str(found)


def test_a_run_needs_the_secret_and_a_plan_does_not():
    variables = fleet(secret=["not", "text"])
    assert sound(variables)
    assert "is not text" in refusals(variables, need_secrets=True)[f"{WHERE}.GH_TOKEN.secret"]


@pytest.mark.parametrize("secret", [SECRET + "\n", {"from_secret": "github"}])
def test_the_value_goes_to_the_proxy_and_is_withheld_from_the_gateway(secret):
    variables = fleet(secret=secret) | NAMED
    planned = gateway(variables)
    values = credential_secrets(planned["proxies"], variables["openclaw_agents"], NAMED["openclaw_secrets"])
    assert values == {planned["proxies"][0]["credentials"][0]["secret"]: SECRET}
    assert withheld(planned) == [*values, "secret.github"]
    assert warnings(variables) == ""


def test_a_revoked_agents_secret_stays_withheld():
    given = HostInput(fleet(secret={"from_secret": "github"}) | NAMED, is_gateway=True, is_vps=False)
    planned = plan_fleet([("gw", given)], need_secrets=False, revoked=["coder@gw"]).hosts["gw"]["gateway"]
    assert planned["proxies"] == []
    assert "secret.github" in withheld(planned)


@pytest.mark.parametrize(
    ("variables", "where"),
    [
        (fleet({"env": {"COPY": {"from_secret": "github"}}}) | NAMED, "openclaw_secrets.github"),
        (fleet() | NAMED | {"openclaw_environment": {"A": {"from_secret": "github"}}}, "openclaw_secrets.github"),
        (fleet() | {"openclaw_providers": {"anthropic": {"api_key": SECRET}}}, "openclaw_providers.anthropic"),
    ],
)
def test_a_secret_that_the_gateway_needs_too_gets_a_warning(variables, where):
    assert f"has the same secret as {where}," in warnings(variables)
    assert "secret.github" not in withheld(gateway(variables))


def test_mcp_commands_that_could_reach_the_host_get_a_warning():
    servers = {"mcp": {"notes": {"command": "notes"}}}
    assert "MCP commands" in warnings(fleet({"egress": "public"}, servers))
    assert warnings(fleet({"egress": "pypi.org"}, servers)) == ""


def test_the_agent_the_report_and_a_rotation_tell_of_it():
    plans = sound(fleet())
    planned = plans["gw"]["gateway"]
    assert "You can reach `github.com` through" in planned["workspaces"][0]["block"]
    assert "`$GH_TOKEN` works over HTTPS at github.com, for `/acme/app.git/*`." in planned["workspaces"][0]["block"]
    assert planned["reach"][0]["facts"]["credentials it can use"] == ["GH_TOKEN at github.com: /acme/app.git/*"]
    assert (planned["reach"][0]["credential_hosts"], planned["reach"][0]["mounts"]) == (["github.com"], [])
    summary = Rotation(plans.__getitem__, lambda *_: {}, ["gw"], KINDS).summary("gw", fixed=True)
    assert "Kept: coder's credential GH_TOKEN." in summary
