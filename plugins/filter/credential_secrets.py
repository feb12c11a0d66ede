# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
name: credential_secrets
short_description: The secrets of the sandboxes' credentials, under the names that the plan has for them
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - Pass the result only to the C(secrets) option of M(clawfleet.sandbox.sandbox_egress), which hides it.
extends_documentation_fragment:
  - clawfleet.sandbox._internal
positional: agents, secrets
options:
  _input:
    description: The proxies in the gateway's plan.
    type: list
    elements: dict
    required: true
  agents:
    description: C(openclaw_agents).
    type: dict
    required: true
  secrets:
    description: C(openclaw_secrets), for the credentials that name one of those.
    type: dict
    required: true
"""

EXAMPLES = r"""
secrets: "{{ proxies | clawfleet.sandbox.credential_secrets(openclaw_agents, openclaw_secrets) }}"
"""

RETURN = r"""
_value:
  description: Each secret, by name.
  type: dict
"""

from collections.abc import Callable
from typing import Any

from ..plugin_utils._plan.credentials import credential_secrets


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"credential_secrets": credential_secrets}
