"""Run the module, and say why sudo may never have let it start. Documented in modules/host_survey_info.py."""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.action.normal import ActionModule as Normal

_TIMED_OUT = "waiting for privilege escalation prompt"
_SUDO_RS = (
    "Ubuntu 25.10 and later have sudo-rs, whose password prompt ansible-core knows only from 2.22 on. If this host is "
    "one of them, set ansible_become_exe: sudo.ws for it, or upgrade ansible-core."
)


class ActionModule(Normal):
    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        try:
            result: dict[str, Any] = super().run(tmp, task_vars)
        except AnsibleConnectionFailure as error:
            if _TIMED_OUT not in str(error) or not self.get_become_option("become_pass"):
                raise
            raise AnsibleConnectionFailure(_SUDO_RS) from error
        return result
