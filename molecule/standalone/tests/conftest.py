import json

import pytest
from harness.fleet import playbook


@pytest.fixture
def play(tmp_path):
    """Run tasks on one host, as someone else's playbook would. A string stands for the role of that name."""

    def run(host, *tasks, options=(), fails=False, **variables):
        steps = [
            {"ansible.builtin.import_role": {"name": f"clawfleet.sandbox.{task}"}} if isinstance(task, str) else task
            for task in tasks
        ]
        path = tmp_path / "play.yml"
        path.write_text(json.dumps([{"hosts": host, "become": True, "gather_facts": False, "tasks": steps}]))
        # The lab's inventory sets the broker, and someone else's would not.
        variables = {"openclaw_docker": None, **variables}
        return playbook(path, "--diff", *options, host_vars={host: variables}, fails=fails)

    return run
