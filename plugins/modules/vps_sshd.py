#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: vps_sshd
short_description: Run the VPS's sshd for agents, and its shared folder
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - >-
    Runs a second sshd, with a host key of its own, on the tailnet address alone. It reads keys only from root's
    files, forwards nothing, and ends a session's processes with its connection. In a session no setuid program
    works, so neither do cron, at or sudo, and it sees none of the host's sockets under C(/run).
  - The public sshd is told to refuse agents' accounts, and is asked whether it took that in.
  - Several fleets can share one VPS. With O(state=absent) the sshd goes only with the last of them.
  - Remove the accounts first, with M(clawfleet.sandbox.vps_account). The sshd does not go while there are any.
requirements:
  - openssh-server
  - acl
  - iproute2
  - procps
  - nftables, with O(egress=public)
extends_documentation_fragment:
  - clawfleet.sandbox._common
  - clawfleet.sandbox._common.state
  - clawfleet.sandbox._common.fleet
options:
  address:
    description: The VPS's tailnet address. If omitted, that of C(tailscale0).
    type: str
  port: {description: The port for this fleet's agents., type: int, default: 22022}
  workspace:
    description:
      - The folder in which all agents can edit each other's files.
      - One that already holds files is refused, unless it belongs to the group C(clawfleet-agents).
    type: str
    default: /workspace
  egress:
    description:
      - What agents reach from the VPS. V(public) leaves out private ranges, the tailnet and the VPS itself.
      - Where fleets share the VPS, the strictest value of this and of each limit holds for all.
    type: str
    choices: [none, public]
    default: none
  memory_mb: {description: Memory for each connection., type: int, default: 1024}
  processes: {description: Processes and threads for each account., type: int, default: 256}
  disk_mb:
    description: An account with more than this in files is locked out. It is measured twice a minute.
    type: int
    default: 5120
  delete_data:
    description: With O(state=absent), when the last fleet leaves, also delete the shared folder and the agents' homes.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Serve agents
  clawfleet.sandbox.vps_sshd:
  register: sshd
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
address:
  description: The address that it listens on; null in check mode if there is none yet.
  returned: when O(state=present)
  type: str
port:
  description: The port.
  returned: when O(state=present)
  type: int
other_fleets:
  description: The other fleets that use this VPS.
  returned: success
  type: list
  elements: str
host_key:
  description: Its public host key; null in check mode if there is none yet.
  returned: when O(state=present)
  type: str
"""

from ..module_utils._backends.vps_sshd import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
