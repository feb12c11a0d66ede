# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
name: brief
type: stdout
short_description: Show only the tasks that do something
version_added: 0.3.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - Ansible's default output, without the plays and tasks that change nothing and have nothing to say.
  - A message is shown as plain text, and the one with which C(site.yml) ends comes below the recap.
  - With C(-v) it is the default output.
extends_documentation_fragment:
  - ansible.builtin.default_callback
  - ansible.builtin.result_format_callback
requirements:
  - C(stdout_callback = clawfleet.sandbox.brief) in C(ansible.cfg)
"""

from typing import Any

from ansible.plugins.callback.default import CallbackModule as Default

_CLOSING = "__fleet_closing"


class CallbackModule(Default):
    CALLBACK_NAME = "clawfleet.sandbox.brief"

    def __init__(self) -> None:
        super().__init__()
        self._brief = not self._display.verbosity
        self._closing: list[str] = []

    def set_options(self, *given: Any, **named: Any) -> None:
        super().set_options(*given, **named)
        if self._brief:
            # Then the default prints a task's name only with a result.
            self.set_option("display_skipped_hosts", False)

    def v2_playbook_on_play_start(self, play: Any) -> None:
        if self._brief:
            self._play = play
        else:
            super().v2_playbook_on_play_start(play)

    def v2_playbook_on_no_hosts_matched(self) -> None:
        if not self._brief:
            super().v2_playbook_on_no_hosts_matched()

    def v2_playbook_on_include(self, included_file: Any) -> None:
        if not self._brief:
            super().v2_playbook_on_include(included_file)

    def v2_runner_on_ok(self, result: Any) -> None:
        if not self._brief or result.result.get("changed"):
            super().v2_runner_on_ok(result)
        elif result.task.resolved_action != "ansible.builtin.debug":
            self._handle_warnings_and_exception(result)
        elif not isinstance(message := result.result.get("msg"), str):
            super().v2_runner_on_ok(result)
        elif result.task.vars.get(_CLOSING):
            self._closing.append(message)
        else:
            where = "" if result.task.run_once else f"{result.host.get_name()}: "
            self._display.display(f"\n{where}{message}")

    def v2_playbook_on_stats(self, stats: Any) -> None:
        super().v2_playbook_on_stats(stats)
        for message in self._closing:
            self._display.display(message)
