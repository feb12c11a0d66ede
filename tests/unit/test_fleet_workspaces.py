"""Workspaces where OpenClaw itself puts them."""

from __future__ import annotations

import pytest

from .support import plan, refusals, sound, with_scout

STATE = "/home/openclaw/.openclaw"


@pytest.mark.parametrize("name", ["workspace", "workspace-scout", "workspace/scout", "agents/scout/workspace"])
def test_openclaws_own_folders_can_be_workspaces_but_not_mounts(name: str) -> None:
    assert sound(with_scout(f"workspace: {STATE}/{name}"))
    assert "secrets" in str(refusals(with_scout(f"sandbox: {{mounts: '{STATE}/{name}:/data'}}")))


@pytest.mark.parametrize(
    "name", ["", "/agents/scout", "/agents/scout/agent", "/credentials", "/workspace-attestations", "/workspace.json"]
)
def test_the_rest_of_the_state_cannot(name: str) -> None:
    assert "secrets" in refusals(with_scout(f"workspace: {STATE}{name}"))["openclaw_agents.scout.workspace"]


def nesting(inner: str, outer_sandbox: str = "false") -> str:
    return with_scout(inner, f"  main: {{workspace: /srv/main, sandbox: {outer_sandbox}}}")


def test_the_workspace_of_an_agent_with_no_sandbox_can_hold_others() -> None:
    assert sound(nesting("workspace: /srv/main/scout"))


@pytest.mark.parametrize(
    "variables",
    [
        nesting("workspace: /srv/main/scout", "true"),
        nesting("workspace: /srv/main/scout", "{mode: non-main}"),
        nesting("workspace: /srv/main/skills/scout"),
        nesting("workspace: /srv/main/.git"),
        nesting("workspace: /srv/main"),
        nesting("workspace: /srv"),
        nesting("workspace: /srv/main/scout, sandbox: {mounts: '/srv/main/notes:/notes'}"),
    ],
)
def test_any_other_overlap_is_refused(variables: str) -> None:
    assert "main" in str([text for name, text in refusals(variables).items() if ".scout." in name])


@pytest.mark.parametrize(("host", "warned"), [("gateway", True), ("sandbox", False)])
def test_sharing_one_with_an_agent_that_raw_config_lets_out_is_warned_of(host, warned):
    raw = f"config: {{tools: {{exec: {{host: {host}}}}}}}"
    acknowledged = "openclaw_acknowledge: agents.entries.main.tools.exec.host"
    _, findings = plan(with_scout("workspace: /srv/both", f"  main: {{workspace: /srv/both, {raw}}}\n{acknowledged}"))
    assert findings.problems == []
    assert ("openclaw_agents.scout.workspace" in [found.variable for found in findings.warnings]) == warned
