"""Every feature, in the order of its lines in a briefing and in the report."""

from __future__ import annotations

from . import budget, control_ui, docker_access, files, jobs, mcp, memory, models, reminders, sandbox_env, web

FEATURES = tuple(
    module.FEATURE
    for module in (models, budget, files, sandbox_env, memory, web, mcp, jobs, reminders, control_ui, docker_access)
)
