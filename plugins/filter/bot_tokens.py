# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
name: bot_tokens
short_description: The tokens of the agents' bots, by their names in the gateway's secrets file
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - Pass the result only to an option that is C(no_log).
extends_documentation_fragment:
  - clawfleet.sandbox._internal
positional: secrets
options:
  _input:
    description: C(openclaw_agents).
    type: dict
    required: true
  secrets:
    description: C(openclaw_secrets), for the tokens that name one of those.
    type: dict
"""

EXAMPLES = r"""
tokens: "{{ openclaw_agents | clawfleet.sandbox.bot_tokens }}"
"""

RETURN = r"""
_value:
  description: Each token, by name.
  type: dict
"""

from collections.abc import Callable
from typing import Any

from ..plugin_utils._plan.credentials import bot_tokens


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"bot_tokens": bot_tokens}
