"""Headscale takes the policy as plan.yml writes it, and hosts join with its keys."""

import json
import re

import pytest
from harness.on_headscale import (
    ADMIN,
    LAPTOP,
    OUTSIDER,
    POLICY,
    TESTS,
    apply_our_policy,
    as_file,
    role,
    status_of,
    tag_of,
)
from lab import headscale, hosts
from lab.util import LabError


def test_the_policy_is_accepted_unchanged_before_anyone_has_joined():
    assert "[WARNING]" not in apply_our_policy().output
    assert json.loads(headscale.run("policy", "get")) == json.loads(POLICY.read_text())


def test_its_tests_could_not_have_been_in_it():
    with pytest.raises(LabError, match="resolved to no IP addresses"):
        headscale.run(
            "policy", "check", "--file", as_file(json.loads(POLICY.read_text()) | json.loads(TESTS.read_text()))
        )


def test_a_person_joins_with_a_key_of_their_own():
    user = json.loads(headscale.run("users", "create", ADMIN, "--output", "json"))
    role(LAPTOP, tailscale_auth_key=headscale.new_key("--user", str(user["id"])))
    assert status_of(LAPTOP)["BackendState"] == "Running"


def test_a_host_joins_with_a_tagged_key_although_it_has_asked_for_tags_before():
    key = headscale.new_key("--tags", tag_of("vps"))
    assert "Set tailscale_auth_key" in role("vps", fails=True).text
    by_hand = f"tailscale up --login-server={headscale.URL} --auth-key={key} --advertise-tags={tag_of('vps')}"
    assert "invalid or not permitted" in hosts.run("vps", f"{by_hand} --timeout=20s", check=False).stderr
    run = role("vps", "-vvv", "--diff", tailscale_auth_key=key)
    assert status_of("vps")["Self"]["Tags"] == [tag_of("vps")]
    assert key[-20:] not in run.output
    assert "tagOwners" not in run.output
    assert role("vps").quiet


def test_a_key_with_more_tags_stops_each_run_until_the_named_command_has_run():
    key = headscale.new_key("--tags", f"{tag_of(OUTSIDER)},{tag_of('gateway-a')}")
    role(OUTSIDER, tailscale_auth_key=key, fails=True)
    headscale.run(*re.search(r"`headscale (nodes tag .*?)`", role(OUTSIDER, fails=True).text)[1].split())
    assert "[WARNING]: This host" not in role(OUTSIDER).output
    assert status_of(OUTSIDER)["Self"]["Tags"] == [tag_of(OUTSIDER)]
    assert role(OUTSIDER).quiet


def test_it_issues_no_certificate_for_the_control_ui():
    assert not status_of("vps")["CertDomains"]
