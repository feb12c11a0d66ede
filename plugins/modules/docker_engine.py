#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: docker_engine
short_description: Keep the Docker engine running
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - >-
    Enables and starts the installed engine, whichever package it came from, and checks that it answers. Its
    settings are left alone.
requirements:
  - python3-docker
extends_documentation_fragment:
  - clawfleet.sandbox._common
options: {}
"""

EXAMPLES = r"""
- name: Run Docker
  clawfleet.sandbox.docker_engine:
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
version:
  description: The engine's version; null in check mode if it is not running.
  returned: success
  type: str
"""

from ..module_utils._backends.docker_engine import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
