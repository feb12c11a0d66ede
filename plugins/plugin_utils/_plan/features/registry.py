"""Every feature, in the order of its lines in a briefing and in the report."""

from __future__ import annotations

from . import (
    budget,
    control_ui,
    credentials,
    docker_access,
    files,
    jobs,
    mcp,
    memory,
    models,
    reminders,
    sandbox_env,
    web,
)

_OF_AN_AGENT = (models, budget, files, sandbox_env, credentials, memory, web, mcp, jobs, reminders)
FEATURES = tuple(module.FEATURE for module in (*_OF_AN_AGENT, control_ui, docker_access))
