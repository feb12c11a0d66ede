"""Host folders that a sandbox may and may not be given."""

from __future__ import annotations

import pytest

from .support import at, config_of, refusals, with_scout

FORBIDDEN_SOURCES = [
    *("/", "/etc", "/etc/", "//etc", "/./etc/ssl", "/srv/../etc", "/../../etc", "/srv/..", "/var", "/var/lib"),
    *("/var/run/docker.sock", "/run//docker.sock", "/srv/docker.sock", "/proc/1/root", "/tmp", "/tmp/."),
    *("/home", "/home/ann", "/home/ann/.ssh", "/home/ann/.aws/config", "/var/lib/clawfleet/ssh/other"),
    *("/home/openclaw/.openclaw/agents", "/home/openclaw/workspaces/other", "/home/openclaw/workspaces"),
    # The agent could put a link to any folder in this one's place.
    "/home/openclaw/workspaces/scout/data",
]
FORBIDDEN = [
    *(f"{source}:/data" for source in FORBIDDEN_SOURCES),
    *(f"/srv/data:{target}" for target in ("/", "/workspace", "/data/../workspace/x", "//agent", "/opt/agent-ssh")),
]
OTHER = "  other: {}\n"


@pytest.mark.parametrize("mount", FORBIDDEN)
def test_forbidden_however_spelt(mount: str) -> None:
    found = refusals(with_scout(f"sandbox: {{mounts: '{mount}'}}", OTHER))
    assert "is forbidden" in found["openclaw_agents.scout.sandbox.mounts"]


@pytest.mark.parametrize("level", ["defaults", "entries.scout"])
@pytest.mark.parametrize("bind", ["/srv/../etc:/data:ro", "/run/docker.sock:/d", "${HOME}:/data", "/srv/${UP}:/data"])
def test_no_acknowledgement_allows_one(bind: str, level: str) -> None:
    raw = f"{{sandbox: {{docker: {{binds: ['{bind}']}}}}}}"
    rest = f"openclaw_acknowledge: agents.{level}.sandbox.docker.binds\n"
    if level == "defaults":
        variables = with_scout(rest=f"{rest}openclaw_config: {{agents: {{defaults: {raw}}}}}")
    else:
        variables = with_scout(f"config: {raw}", rest)
    assert "is forbidden" in refusals(variables)["openclaw_agents.scout.config.sandbox.docker.binds"]


@pytest.mark.parametrize(
    ("entry", "variable"),
    [("sandbox: {mounts: '/srv/drop/in:/in'}", "sandbox.mounts"), ("workspace: /srv/drop/scout", "workspace")],
)
def test_nothing_is_mounted_from_inside_a_folder_that_an_agent_can_write(entry: str, variable: str) -> None:
    found = refusals(with_scout(entry, "  other: {sandbox: {mounts: '/srv/drop:/drop:rw'}}"))
    assert "link" in found[f"openclaw_agents.scout.{variable}"]


@pytest.mark.parametrize(
    ("mount", "bind"),
    [
        ("/srv/data/:/data/", "/srv/data:/data:ro"),
        ("/srv/data:/data:rw", "/srv/data:/data:rw"),
        ("/etcetera:/workspaces", "/etcetera:/workspaces:ro"),
        ("/home/ann/notes:/notes", "/home/ann/notes:/notes:ro"),
    ],
)
def test_others_are_allowed_and_read_only_by_default(mount: str, bind: str) -> None:
    config = config_of(with_scout(f"sandbox: {{mounts: '{mount}'}}", OTHER))
    assert at(config, "agents.entries.scout.sandbox.docker.binds") == [bind]
