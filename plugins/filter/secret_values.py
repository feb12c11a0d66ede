# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
name: secret_values
short_description: A gateway's secrets, under the names that its config refers to
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - Pass the result only to the C(secrets) option of M(clawfleet.sandbox.openclaw_gateway), which hides it.
extends_documentation_fragment:
  - clawfleet.sandbox._internal
positional: secrets, token, search
options:
  _input:
    description: The value of C(openclaw_providers).
    type: dict
    required: true
  secrets:
    description: The value of C(openclaw_secrets).
    type: dict
    required: true
  token:
    description: The gateway's token, or none to have one generated.
    type: str
    required: true
  search:
    description: The value of C(openclaw_search).
    type: dict
"""

EXAMPLES = r"""
secrets: "{{ openclaw_providers | clawfleet.sandbox.secret_values(openclaw_secrets, none) }}"
"""

RETURN = r"""
_value:
  description: Each secret, by name.
  type: dict
"""

from collections.abc import Callable
from typing import Any

from ..plugin_utils._plan.credentials import secret_values


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"secret_values": secret_values}
