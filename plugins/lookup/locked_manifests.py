# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
name: locked_manifests
short_description: The package.json and package-lock.json of a release of OpenClaw
version_added: 0.3.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - It looks in the inventory's locks, and then among those that the collection ships.
extends_documentation_fragment:
  - clawfleet.sandbox._internal
options:
  _terms:
    description: The releases.
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
manifests: "{{ lookup('clawfleet.sandbox.locked_manifests', openclaw_version) }}"
"""

RETURN = r"""
_raw:
  description: For each release, the C(manifests) option of M(clawfleet.sandbox.openclaw_install).
  type: list
  elements: dict
"""

from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.plugins.lookup import LookupBase

from ..plugin_utils._inventory.locks import LOCK_PLAYBOOK, Release, locks_folder


class LookupModule(LookupBase):
    def run(self, terms: list[str], variables: Any = None, **_options: Any) -> list[dict[str, str]]:
        locks = locks_folder(self._templar.template(variables.get("openclaw_locks")), variables.get("inventory_dir"))
        releases = [Release(str(term), locks) for term in terms]
        if unlocked := next((release for release in releases if not release.is_locked), None):
            raise AnsibleLookupError(f"OpenClaw {unlocked.version} has no lock. Make one with `{LOCK_PLAYBOOK}`.")
        return [release.manifests for release in releases]
