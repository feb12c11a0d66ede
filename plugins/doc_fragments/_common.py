"""Documentation that several modules share. Private to this collection."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
attributes:
  check_mode:
    description: Reports what would change. A missing program, library or user counts as a change, not a failure.
    support: full
  diff_mode:
    description: Shows each difference under its own heading, with secrets left out.
    support: full
  idempotent:
    description: A second call with the same options changes nothing.
    support: full
notes:
  - Run it as root, on Debian 12 or later or Ubuntu 24.04 or later.
"""

    FLEET = r"""
options:
  fleet:
    description: The owner's name, which goes into the mark on all that the module makes.
    type: str
    default: fleet
"""

    STATE = r"""
options:
  state:
    description: Whether it should exist. In a list, an item's own state takes precedence.
    type: str
    choices: [present, absent]
    default: present
"""

    EXCLUSIVE = r"""
options:
  exclusive:
    description: Also remove each item that bears this O(fleet)'s mark and is not listed. Unmarked ones always stay.
    type: bool
    default: false
"""
