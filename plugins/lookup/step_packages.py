# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
name: step_packages
short_description: The Debian packages that some of a role's steps need
version_added: 0.3.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - A role that is used alone asks it, and it reads that role's variables.
extends_documentation_fragment:
  - clawfleet.sandbox._internal
options:
  _terms:
    description: The steps' names.
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
common_packages: "{{ query('clawfleet.sandbox.step_packages', 'engine', 'networks') }}"
"""

RETURN = r"""
_raw:
  description: The packages' names.
  type: list
  elements: str
"""

from typing import Any

from ansible.plugins.lookup import LookupBase

from ..plugin_utils._run.steps import STEPS


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **_options: Any) -> list[str]:
        def lookup(name: str) -> Any:
            return self._templar.template(variables[name])

        return sorted({name for term in terms for name in STEPS[term].packages(lookup)})
