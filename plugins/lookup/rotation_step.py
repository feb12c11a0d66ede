# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
name: rotation_step
short_description: This host's part in the next step of a rotation
version_added: 0.2.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - For C(rotate.yml). The layout of what it returns is internal, and may change.
extends_documentation_fragment:
  - clawfleet.sandbox._internal
options:
  _terms:
    description: What to look up and, for V(ssh_agents), V(accounts) and V(link), the step.
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
- name: Show what the variable rotate selects
  ansible.builtin.debug:
    msg: "{{ lookup('clawfleet.sandbox.rotation_step', 'kinds') }}"
"""

RETURN = r"""
_raw:
  description: One value.
  type: list
"""

import functools
from collections.abc import Callable
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.lookup import LookupBase

from ..plugin_utils._run.discovered import answer
from ..plugin_utils._run.plan_store import load_plan
from ..plugin_utils._run.rotation import KINDS, Rotation, chosen_kinds


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **_options: Any) -> list[Any]:
        variables_of = functools.cache(variables["hostvars"].raw_get)

        def reports(name: str, registered: str) -> dict[str, Any]:
            return answer(variables_of(name).get(registered))

        try:
            kinds = chosen_kinds(self._templar.template(variables.get("rotate", list(KINDS))))
        except ValueError as error:
            raise AnsibleError(str(error)) from None
        fixed = bool(str(self._templar.template(variables.get("openclaw_gateway_token")) or "").strip())
        present, check_mode = variables["ansible_play_hosts"], variables["ansible_check_mode"]
        rotation = Rotation(functools.cache(load_plan), reports, present, kinds, check_mode)
        parts: dict[str, Callable[..., Any]] = {
            "kinds": lambda _host: kinds,
            "ssh_agents": rotation.ssh_agents,
            "accounts": rotation.accounts,
            "peers": rotation.peers,
            "link": rotation.link,
            "renewals": functools.partial(rotation.renewals, fixed=fixed),
            "summary": functools.partial(rotation.summary, fixed=fixed),
        }
        return [parts[terms[0]](str(variables["inventory_hostname"]), *terms[1:])]
