"""What the broker builds, from a plan's description and a request as Docker's client sends it."""

import copy
import hashlib
import json
import os

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._broker import pins, policy
from ansible_collections.clawfleet.sandbox.plugins.module_utils._broker.names import LABEL, PINS
from ansible_collections.clawfleet.sandbox.plugins.module_utils._broker.wire import RefusalError
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway.broker_description import describe
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Account
from hypothesis import given
from hypothesis import strategies as st

from .support import config_of, needs_root, plan, refusals, with_scout

USER = Account("openclaw", 990, 991, "/home/openclaw")
WORKSPACE, SESSION = "/home/openclaw/workspaces/scout", "agent:scout:workspace:1"
OWN = f"/home/openclaw/.openclaw/sandboxes/workspace-{hashlib.sha256(SESSION.encode()).hexdigest()[:32]}"
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=9),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=9), inner, max_size=3),
    max_leaves=6,
)


def described(entry=""):
    return describe(config_of(with_scout(entry)), USER)


DESCRIPTION = described("sandbox: {mounts: ['/srv/a.b:/data:ro']}")
[SCOUT] = DESCRIPTION["sandboxes"]


def request(*binds, sandbox=SCOUT, session=SESSION, **limits):
    body = copy.deepcopy(sandbox["body"])
    body["HostConfig"] |= {
        "Binds": list(binds),
        "MemorySwappiness": -1,
        "ConsoleSize": [24, 80],
        "Devices": [],
        **limits,
    }
    labels = {"openclaw.sessionKey": session, **({"openclaw.sandboxBrowser": "1"} if sandbox["browser"] else {})}
    return {**body, "AttachStdout": True, "Entrypoint": None, "Env": ["A=b"], "Labels": labels}


def test_the_description_is_the_plans_sandbox_in_dockers_words():
    assert {**SCOUT["body"], "Image": None} == {
        "Image": None,
        "User": "990:991",
        "WorkingDir": "/workspace",
        "Cmd": ["sleep", "infinity"],
        "HostConfig": {
            "Init": True,
            "ReadonlyRootfs": True,
            "Tmpfs": {"/tmp": "size=512m", "/var/tmp": "size=128m", "/run": "size=32m"},
            "NetworkMode": "clawfleet-scout",
            "CapDrop": ["ALL"],
            "SecurityOpt": ["no-new-privileges"],
            "Dns": ["127.0.0.1"],
            "PidsLimit": 512,
            "Memory": 2**30,
            "MemorySwap": 2**30,
            "NanoCpus": 10**9,
        },
    }


def test_an_unsandboxed_agent_has_no_description():
    assert described("sandbox: off") == {"sandboxes": []}


def test_a_container_is_built_with_pins_in_place_of_its_sources():
    body, mounts = policy.container(
        DESCRIPTION, "clawfleet-x", request(f"{WORKSPACE}:/workspace:z", "/srv/a.b:/data:ro")
    )
    body = policy.with_pins(body, mounts, "t")
    assert body["HostConfig"].pop("Mounts") == [
        {"Type": "bind", "Source": f"{PINS}/t-0", "Target": "/workspace", "ReadOnly": False},
        {"Type": "bind", "Source": f"{PINS}/t-1", "Target": "/data", "ReadOnly": True},
    ]
    labels = body.pop("Labels")
    assert json.loads(labels[LABEL]) == {"/workspace": WORKSPACE, "/data": "/srv/a.b"}
    assert labels["openclaw.sandbox"] == "1"
    assert body == {**SCOUT["body"], "Env": ["A=b"]}


@pytest.mark.parametrize(
    ("access", "bind", "allowed"),
    [
        ("rw", f"{WORKSPACE}/.agents/skills:/workspace/.agents/skills:ro,z", True),
        ("rw", f"{WORKSPACE}/skills:/workspace/skills:z", False),
        ("rw", f"{WORKSPACE}2:/workspace", False),
        ("rw", f"{WORKSPACE}:/etc", False),
        ("rw", f"{WORKSPACE}:/workspace:rshared", False),
        ("rw", "/home/openclaw/.openclaw/attachments/subagents/scout/ab12:/openclaw/attachments:ro,z", True),
        ("rw", "/home/openclaw/.openclaw/attachments/subagents/clerk/ab12:/openclaw/attachments:ro,z", False),
        ("ro", f"{WORKSPACE}:/agent:ro,z", True),
        ("ro", f"{WORKSPACE}:/workspace:z", False),
        ("ro", f"{OWN}:/workspace:z", False),
        ("none", f"{OWN}:/workspace:z", True),
        ("none", f"{OWN[:-8]}00000000:/workspace:z", False),
        ("none", f"{OWN.rpartition('/')[0]}:/workspace:z", False),
        ("none", f"{WORKSPACE}:/agent:ro", False),
    ],
)
def test_mounts_follow_the_workspace_access(access, bind, allowed):
    description = described(f"sandbox: {{workspace_access: {access}}}")
    if allowed:
        assert policy.container(description, "clawfleet-x", request(bind))[1] == [policy.mount_of(bind)]
    else:
        with pytest.raises(RefusalError, match="mount"):
            policy.container(description, "clawfleet-x", request(bind))


@pytest.mark.parametrize(
    ("name", "asked", "reason"),
    [
        ("other", request(), "its name"),
        ("clawfleet-x&platform=a", request(), "its name"),
        ("clawfleet-x", request(session="agent:scout2:x"), "no such sandbox"),
        ("clawfleet-x", request(session="shared"), "no such sandbox"),
        ("clawfleet-x", request("/srv/aXb:/data:ro"), "may not mount"),
        ("clawfleet-x", request("/srv/a.b:/data:ro", "/srv/a.b:/data/:ro"), "two mounts"),
        ("clawfleet-x", request(privileged=True), "privileged"),
        ("clawfleet-x", request(MaskedPaths=[]), "MaskedPaths"),
        ("clawfleet-x", request(CapDrop=[]), "CapDrop"),
        ("clawfleet-x", {**request(), "Labels": {LABEL: "{}"}}, "label"),
        ("clawfleet-x", {**request(), "NetworkingConfig": {"EndpointsConfig": {"bridge": {}}}}, "NetworkingConfig"),
    ],
)
def test_refusals(name, asked, reason):
    with pytest.raises(RefusalError, match=reason):
        policy.container(DESCRIPTION, name, asked)


def test_the_shared_sandbox_mounts_the_folder_of_all_sessions():
    description = described("sandbox: {scope: shared}")
    asked = request(
        "/home/openclaw/.openclaw/sandboxes:/workspace:z", sandbox=description["sandboxes"][0], session="shared"
    )
    assert len(policy.container(description, "clawfleet-shared", asked)[1]) == 1


def test_a_browser_has_its_own_image_network_and_port_and_none_of_the_sandboxs_mounts():
    description = described("sandbox: {browser: true, egress: [a.example], mounts: ['/srv/a:/data:ro']}")
    sandbox, browser = description["sandboxes"]
    body, _mounts = policy.container(description, "clawfleet-browser-x", request(sandbox=browser))
    assert body["Image"] != sandbox["body"]["Image"]
    assert body["HostConfig"]["NetworkMode"] == "clawfleet-scout.browser"
    assert body["HostConfig"]["PortBindings"] == {"9222/tcp": [{"HostIp": "127.0.0.1", "HostPort": ""}]}
    with pytest.raises(RefusalError, match="may not mount"):
        policy.container(description, "clawfleet-browser-x", request("/srv/a:/data:ro", sandbox=browser))


@given(st.sampled_from([*request(), *request()["HostConfig"], "NetworkingConfig", "Privileged"]), JSON, st.booleans())
def test_whatever_is_asked_the_limits_are_the_described_ones(key, value, in_limits):
    asked = request()
    (asked["HostConfig"] if in_limits else asked)[key] = value
    try:
        body, _mounts = policy.container(DESCRIPTION, "clawfleet-x", asked)
    except RefusalError:
        return
    assert {**body, "Env": None, "Labels": None} == {**SCOUT["body"], "Env": None, "Labels": None}


@pytest.mark.parametrize("more", [{"User": "0"}, {"Privileged": True}, {"privileged": True}, {"HostConfig": {"a": 1}}])
def test_a_command_gets_no_more_than_its_container(more):
    asked = {"Cmd": ["id"], "Tty": True, "User": "", "ConsoleSize": [1, 2], "WorkingDir": "/workspace"}
    assert policy.command(asked).items() >= {"Cmd": ["id"], "Tty": True, "WorkingDir": "/workspace"}.items()
    with pytest.raises(RefusalError, match=next(iter(more))):
        policy.command({**asked, **more})


@pytest.mark.parametrize("link", ["above", "above/source"])
def test_a_link_in_a_folder_that_others_can_write_is_refused(tmp_path, link):
    (tmp_path / "real/source").mkdir(parents=True)
    (tmp_path / link).parent.mkdir(exist_ok=True)
    (tmp_path / link).symlink_to(tmp_path / "real")
    tmp_path.chmod(0o777)
    with pytest.raises(RefusalError, match=f"through the link {tmp_path / link}$"):
        pins.open_source(f"{tmp_path}/above/source")


@needs_root
def test_roots_own_links_are_followed():
    descriptor = pins.open_source("/var/run/")
    assert os.path.samestat(os.fstat(descriptor), os.stat("/run"))
    os.close(descriptor)


def test_an_inventory_that_does_not_choose_is_warned():
    [warning] = plan({"openclaw_agents": {}, "openclaw_docker": None})[1].warnings
    assert (warning.variable, warning.fix) == ("openclaw_docker", "Set it to broker, or to full to keep that.")


def test_what_the_broker_cannot_make_is_refused_by_the_plan():
    acknowledged = "openclaw_docker: broker\nopenclaw_acknowledge: [agents.entries.scout.sandbox.docker.gpus]"
    [refusal] = refusals(with_scout("config: {sandbox: {docker: {gpus: all}}}", acknowledged)).values()
    assert refusal.startswith("is broker, but the broker cannot make the sandbox of scout: it has sandbox.docker.gpus")
    assert refusal.endswith("set openclaw_docker to full.")


@pytest.mark.parametrize(
    ("chosen", "warned"), [("full", ["openclaw_agents.scout.sandbox.credentials"]), ("broker", [])]
)
def test_credentials_without_the_broker_get_a_warning(chosen, warned):
    entry = "sandbox: {credentials: {TOKEN: {secret: abc, hosts: [a.example]}}}"
    assert [one.variable for one in plan(with_scout(entry, f"openclaw_docker: {chosen}"))[1].warnings] == warned
