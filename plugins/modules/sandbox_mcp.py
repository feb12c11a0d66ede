#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: sandbox_mcp
short_description: Offer MCP servers on sockets, each connection in a container of its own
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - >-
    Listens on C(/run/clawfleet-mcp/NAME.sock), as C(clawfleet-mcp-NAME.socket). For each connection root starts the
    server in a container that mounts nothing, and removes that when the connection ends.
  - In OpenClaw's config, the server's command is C(socat STDIO UNIX-CONNECT:/run/clawfleet-mcp/NAME.sock).
  - A change to a server ends its connections.
  - A server with a network starts only with the table of M(clawfleet.sandbox.sandbox_fence).
requirements:
  - Docker, and python3-docker
  - socat
extends_documentation_fragment:
  - clawfleet.sandbox._common
  - clawfleet.sandbox._common.state
  - clawfleet.sandbox._common.fleet
options:
  <<: &item
    name: {description: "The server's name on this host: up to 30 of a-z, 0-9 and -, with one underscore.", type: str}
    agent: {description: The id of the agent whose server it is., type: str}
    image: {description: An image that the host has., type: str}
    command: {description: The program in that image. It speaks MCP on its standard input and output., type: str}
    args: {description: Its arguments., type: list, elements: str, default: []}
    env:
      description: "Its variables. A value is one line of text, or C({secret: NAME}) for one of O(secrets)."
      type: dict
      default: {}
    network: {description: The Docker network of its agent., type: str, default: none}
    memory: {description: Each container's limit in bytes., type: int, default: 1073741824}
    cpus: {description: Each container's share of the processors., type: float, default: 1}
    pids: {description: The most processes in each container., type: int, default: 512}
    sessions: {description: The most connections at once. A further one is closed., type: int, default: 4}
  servers:
    description: A list of servers, in place of O(name).
    type: list
    elements: dict
    suboptions:
      <<: *item
      state:
        description: Overrides O(state) for this item.
        type: str
        choices: [present, absent]
  secrets:
    description: Secrets by name. Those that a server uses are written to a file that only root can read.
    type: dict
    default: {}
  user: {description: The one user beside root who may connect., type: str, default: openclaw}
  exclusive:
    description: Also remove the servers that are not listed, whichever O(fleet) made them.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Offer scout's notes
  clawfleet.sandbox.sandbox_mcp:
    name: scout_notes
    agent: scout
    image: notes-server:1
    command: notes-server
    args: [--stdio]
    env:
      NOTES_TOKEN: {secret: notes}
    secrets:
      notes: "{{ vault_notes }}"
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._backends.sandbox_mcp import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
