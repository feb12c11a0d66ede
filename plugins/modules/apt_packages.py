#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: apt_packages
short_description: Install Debian packages, waiting for apt's lock
version_added: 0.1.0
author: The clawfleet.sandbox maintainers
description:
  - >-
    Installs the packages that are missing, and records which those were. With O(state=absent) it removes only
    recorded packages that nothing else needs, and their sources.
  - Unlike M(ansible.builtin.apt) it needs no C(python3-apt), so check mode works on a bare host.
extends_documentation_fragment:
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
    description: A repository to add first, if a package is missing. It is taken out again if the install fails.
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

from ..module_utils import _apt
from ..module_utils._files import read_record, write_record
from ..module_utils._host import Host, HostError
from ..module_utils._module import STATE, Params, run_module
from ..module_utils._names import PACKAGE, require

RECORD = "packages"
ARGUMENT_SPEC: Params = {
    "name": {"type": "list", "elements": "str", "default": []},
    "keep": {"type": "list", "elements": "str", "default": []},
    "lock_timeout": {"type": "int", "default": 600},
    "source": {
        "type": "dict",
        "options": {
            "name": {"type": "str", "required": True},
            "url": {"type": "str", "required": True},
            "suite": {"type": "str", "required": True},
            "key_url": {"type": "str", "required": True, "no_log": False},
            "fingerprint": {"type": "str", "required": True},
        },
    },
    **STATE,
}


def install(host: Host, missing: list[str], source: Params | None, lock_timeout: int) -> None:
    try:
        if source:
            _apt.add_source(host, **source)
        if host.change("packages", "missing: " + " ".join(missing), "installed"):
            _apt.install(host, missing, lock_timeout)
    except HostError:
        if source:
            _apt.remove_source(host, source["name"])
        raise


def apply(host: Host, params: Params) -> Params:
    names = [require(PACKAGE, name, "Each of name") for name in params["name"]]
    # Package name to the name of the source that we added for it, if any.
    ours: dict[str, str | None] = read_record(RECORD).get("installed", {})
    installed = _apt.installed_packages(host)
    if params["state"] == "present":
        missing = [name for name in names if name.partition("=")[0] not in installed]
        if not missing:
            return {}
        # Recorded first, so that teardown knows of an install that was cut off.
        ours.update({name.partition("=")[0]: (params["source"] or {}).get("name") for name in missing})
        write_record(host, RECORD, {"installed": ours})
        install(host, missing, params["source"], params["lock_timeout"])
    else:
        leaving = [name for name in ours if (not names or name in names) and name not in params["keep"]]
        there = [name for name in leaving if name in installed]
        if there and host.change("packages", "installed: " + " ".join(there), "removed, unless still needed"):
            _apt.purge(host, there, params["lock_timeout"])
        for source in filter(None, {ours.pop(name) for name in leaving}):
            _apt.remove_source(host, source)
        write_record(host, RECORD, {"installed": ours} if ours else {})
    return {}


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
