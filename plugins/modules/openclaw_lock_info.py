#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: openclaw_lock_info
short_description: Make the lock of a release of OpenClaw, or those of plugins
version_added: 0.3.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - For M(clawfleet.sandbox.fleet_lock), when the controller cannot do it. It works in a folder that it then removes.
  - It runs the release, as C(nobody) if it is called as root, to learn its config's keys. It runs no plugin.
extends_documentation_fragment:
  - clawfleet.sandbox._internal
attributes:
  check_mode:
    description: It changes nothing, and does the same in check mode.
    support: full
options:
  version: {description: "The release. Without O(plugins), it can be a tag.", type: str, required: true}
  locked: {description: Releases that need no lock., type: list, elements: str, default: []}
  plugins: {description: Lock these plugins in place of the release., type: list, elements: str, default: []}
  npm_registry: {description: An npm mirror., type: str}
  node:
    description: The Node to use, which is downloaded unless it is installed. Without this, the one on the path.
    type: dict
    suboptions:
      version: {description: Its version., type: str, required: true}
      url: {description: Its download site., type: str, required: true}
      sha256: {description: The SHA-256 sum of its C(.tar.gz)., type: str}
"""

EXAMPLES = r"""
- name: Lock the newest release
  clawfleet.sandbox.openclaw_lock_info:
    version: latest
"""

RETURN = r"""
version:
  description: The exact release.
  returned: success
  type: str
files:
  description: The texts of the lock's files, by name.
  returned: success
  type: dict
"""

from ..module_utils._backends.openclaw_lock_info import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply, changes_host=False)


if __name__ == "__main__":
    main()
