#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: openclaw_install
short_description: Install pinned Node and OpenClaw, with a service user
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - >-
    Installs both under C(/opt/clawfleet), owned by root, beside any other Node on the host. Node is checked against
    its SHA-256 sum, and each npm package against the lock file.
  - >-
    It keeps the checksum of every file that it installs. If one is changed, missing or added, or an install has no
    checksums, that install is built again from its downloads. M(clawfleet.sandbox.openclaw_gateway) then restarts the
    gateway.
  - Writes C(/usr/local/bin/openclaw), which runs OpenClaw as the service user, whoever calls it.
  - >-
    Once M(clawfleet.sandbox.openclaw_gateway) has run a gateway, it switches to another version only within an upgrade
    that M(clawfleet.sandbox.openclaw_upgrade) has begun.
extends_documentation_fragment:
  - clawfleet.sandbox._common
  - clawfleet.sandbox._common.state
options:
  version: {description: OpenClaw's version., type: str, default: 2026.9.6}
  manifests:
    description: The texts of C(package.json) and C(package-lock.json) for that version, by file name.
    type: dict
    default: {}
  lock_digest:
    description:
      - The SHA-256 sum of C(package-lock.json), with each run of white space as one space and none at the ends.
      - With it, a version that was installed from another lock is installed again.
    type: str
    version_added: 0.3.0
  node_version: {description: Node's version., type: str, default: 24.16.0}
  node_url: {description: "Node's download site, or a mirror laid out like it.", type: str, default: "https://nodejs.org/dist"}
  node_sha256: {description: "The SHA-256 sum of Node's C(.tar.gz). Built in for the default version.", type: str}
  npm_registry: {description: An npm mirror., type: str}
  user: {description: The service user. An existing one is kept., type: str, default: openclaw}
  uid: {description: The uid for a new user., type: int}
  home: {description: "The user's home. C(/home/USER) if omitted.", type: str}
  adopt:
    description:
      - Go on although the host has an OpenClaw config, or an C(openclaw) command, that this collection did not write.
      - The command is backed up.
    type: bool
    default: false
  docker:
    description:
      - With V(full), or if omitted, the user joins the C(docker) group, which makes it as good as root on this host.
      - With V(broker), it leaves that group, and the command uses the broker of M(clawfleet.sandbox.openclaw_gateway).
    type: str
    choices: [full, broker]
    version_added: 0.3.0
  activate:
    description: With V(false), only install beside the version in use, and leave the C(openclaw) command as it is.
    type: bool
    default: true
  delete_data:
    description:
      - With O(state=absent), also delete the backups on the host, and the user and its home if this module made them.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Install OpenClaw
  clawfleet.sandbox.openclaw_install:
    manifests:
      package.json: "{{ lookup('ansible.builtin.file', 'package.json') }}"
      package-lock.json: "{{ lookup('ansible.builtin.file', 'package-lock.json') }}"
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
uid:
  description: The user's uid; -1 in check mode if it does not exist yet.
  returned: when O(state=present)
  type: int
gid:
  description: The user's gid, likewise.
  returned: when O(state=present)
  type: int
"""

from ..module_utils._backends.openclaw_install import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
