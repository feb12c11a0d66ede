#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: apt_packages
short_description: Install Debian packages, waiting for apt's lock
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - >-
    Installs the packages that are missing, and records which those were. With O(state=absent) it removes only
    recorded packages that nothing else needs, and their sources.
  - >-
    The services that come with C(squid) and C(haproxy) stay off, also through later upgrades of the package. If an
    upgrade has started one that this module installed, it is stopped once, unless its config was changed.
  - Unlike M(ansible.builtin.apt) it needs no C(python3-apt), so check mode works on a bare host.
extends_documentation_fragment:
  - clawfleet.sandbox._internal
  - clawfleet.sandbox._common
  - clawfleet.sandbox._common.state
options:
  name:
    description: The packages. With O(state=absent), an empty list means all that this module installed.
    type: list
    elements: str
    default: []
  keep:
    description: With O(state=absent), packages to leave all the same.
    type: list
    elements: str
    default: []
  lock_timeout:
    description: How many seconds to wait for another apt, such as unattended-upgrades on a new server.
    type: int
    default: 600
  source:
    description:
      - A repository to add first, if a package is missing. It is taken out again if the install fails.
      - It becomes C(/etc/apt/sources.list.d/NAME.list). If someone else has made that file, it is used as it is.
    type: dict
    suboptions:
      name: {description: A name for its files., type: str, required: true}
      url: {description: The repository., type: str, required: true}
      suite: {description: The release's code name., type: str, required: true}
      key_url: {description: Its binary OpenPGP keyring., type: str, required: true}
      fingerprint: {description: The one key that apt may accept from the keyring., type: str, required: true}
"""

EXAMPLES = r"""
- name: Install socat
  clawfleet.sandbox.apt_packages:
    name: [socat]
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._backends.apt_packages import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
