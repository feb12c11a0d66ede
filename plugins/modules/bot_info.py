#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: bot_info
short_description: Ask chat services whether the bots can work
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - >-
    Sends an empty POST for each token, and expects a JSON object whose C(ok) is true. If a service does not answer,
    or limits the rate, that is only a warning.
  - For a bot that is linked and has no token, it looks at the file that holds the link.
  - It changes nothing, and needs nothing on the host but Python.
extends_documentation_fragment:
  - clawfleet.sandbox._internal
  - clawfleet.sandbox._common
options:
  checks:
    description: The tokens and links to check.
    type: list
    elements: dict
    required: true
    suboptions:
      name: {description: What messages call it., type: str, required: true}
      secret: {description: The token's name in O(tokens)., type: str}
      prefix: {description: What the token starts with. Any other is a fault and is not sent., type: str, default: ""}
      url:
        description: Where to ask. The token takes the place of C({token}), or else is sent as a bearer token.
        type: str
      files: {description: "In place of O(checks[].url), JSON files of which one must do.", type: list, elements: str}
      refusals:
        description: The HTTP statuses, and the values of C(error) in the answer, that mean a fault.
        type: list
        elements: str
        default: []
      expects:
        description:
          - By dotted path, what the answer or the file must hold. V(true) stands for anything that is set.
          - A list must be part of the one found, if one is found. C(scopes) is the header C(X-OAuth-Scopes).
        type: dict
        default: {}
      fix: {description: "What to say of a fault. C({lacks}) stands for what is missing.", type: str, required: true}
      further:
        description: What else to ask, once the token is known to be good.
        type: list
        elements: dict
        default: []
        suboptions:
          name: {description: What messages call it., type: str, required: true}
          url: {description: "Where to ask. C({KEY}) is filled in from the first answer.", type: str, required: true}
          refusals: {description: "As O(checks[].refusals).", type: list, elements: str, default: []}
          expects: {description: "As O(checks[].expects).", type: dict, default: {}}
          fix: {description: "As O(checks[].fix).", type: str, required: true}
      on_fault:
        description: Whether a fault fails the task, is a warning, or is only returned in RV(next_steps).
        type: str
        choices: [stop, warn, tell]
        default: stop
      switch: {description: "The variable that sets O(checks[].on_fault), for messages.", type: str, default: on_fault}
  tokens: {description: Tokens by name., type: dict, required: true}
  timeout: {description: How many seconds each call may take., type: int, default: 10}
"""

EXAMPLES = r"""
- name: Check scout's token
  clawfleet.sandbox.bot_info:
    checks:
      - name: scout
        secret: scout
        url: https://api.telegram.org/bot{token}/getMe
        refusals: ["401", "404"]
        fix: Ask BotFather for the token.
        switch: telegram_check
    tokens: {scout: "{{ vault_telegram_scout }}"}
"""

RETURN = r"""
refused:
  description: The names of what has a fault.
  returned: success
  type: list
  elements: str
next_steps:
  description: The fixes of the faults for which O(checks[].on_fault=tell).
  returned: success
  type: list
  elements: str
"""

from ..module_utils._backends.bot_info import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
