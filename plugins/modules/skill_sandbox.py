#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: skill_sandbox
short_description: Show or write the Docker sandbox of an untrusted skill
version_added: 0.2.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - Picks the tightest profile for a skill's permissions, and shows a Dockerfile, a C(docker run) script and a Compose
    file for it. It works on the controller, and starts nothing.
  - Never overwrites a file, and writes nothing when it fails.
  - Its messages call an option by the variable of the playbook C(skill_sandbox), such as C(skill_dir) for O(dir).
extends_documentation_fragment:
  - clawfleet.sandbox._internal
attributes:
  check_mode:
    description: Reports as usual, and writes nothing.
    support: full
  diff_mode:
    description: Shows the new files.
    support: full
options:
  name:
    description: The skill's name. It must be given.
    type: raw
  permissions:
    description: Any of V(fileRead), V(fileWrite), V(network) and V(shell), as a list or with commas. None by default.
    type: raw
  dir:
    description: The folder for the generated files. By default C(.openclaw/sandbox/NAME) in the current one.
    type: raw
  write:
    description: Whether to write the files, after showing them.
    type: bool
    default: false
  workspace:
    description:
      - The folder to mount at C(/workspace). It needs V(fileRead).
      - By default a skill with a file permission gets a new folder, C(workspace) in O(dir).
    type: raw
  source:
    description: The skill's own folder, to mount read-only at C(/skill).
    type: raw
  domains:
    description:
      - With V(network), the only domains that it may reach, or V(public) for all that are not private.
      - Left out, it reaches all that the machine does.
    type: raw
  dns:
    description: The name server's IPv4 address. V(1.1.1.1) by default.
    type: raw
  base_image:
    description: The image to start from. V(node:24-alpine) by default.
    type: raw
  proxy_base_image:
    description: A Debian image to build the proxy for O(domains) from. V(debian:trixie-slim) by default.
    type: raw
"""

EXAMPLES = r"""
- name: Write the sandbox of a skill that reads notes and calls one API
  clawfleet.sandbox.skill_sandbox:
    name: weather
    permissions: [fileRead, network]
    domains: [api.example.com]
    workspace: ~/notes
    dir: ~/sandboxes/weather
    write: true
"""

RETURN = r"""
profile:
  description: V(minimal), V(standard) or V(network).
  returned: success
  type: str
dir:
  description: The folder's real path.
  returned: success
  type: str
files:
  description: Each file's text, by its path in that folder.
  returned: success
  type: dict
mistakes:
  description: One line for each, with its fix.
  returned: failure
  type: list
  elements: str
"""
