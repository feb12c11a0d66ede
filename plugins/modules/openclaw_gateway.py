#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: openclaw_gateway
short_description: Run the OpenClaw gateway on a config that is wholly ours
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - >-
    Replaces C(~/.openclaw/openclaw.json) as a whole. To edit agents in a config that someone else keeps, use
    M(clawfleet.sandbox.openclaw_agent).
  - >-
    The installed OpenClaw validates a changed config first, and its warnings count as errors. The gateway then
    takes it by hot reload where it can, and by a restart otherwise. If it does not become ready, the previous
    config, secrets and environment are put back.
  - >-
    The gateway runs as C(clawfleet-gateway.service), with the config read-only to it. With nothing to change, the
    module starts no OpenClaw process.
  - >-
    A gateway that runs with another command line, or listens beyond loopback against its config, is restarted. A
    drop-in that replaces the unit's C(ExecStart) is renamed, so that systemd ignores it. Other drop-ins stay.
  - In an upgrade, or on state from an earlier release, it first runs C(openclaw doctor --fix) on a copy of the config.
  - After a failure the unit tries again, with a delay that grows to a minute, unless the config is invalid.
  - A chat channel that fails gets a warning. It causes no restart, and no config is put back for it.
  - With O(state=absent) the unit, secrets and environment go. The state stays, as does the config less its secrets.
requirements:
  - M(clawfleet.sandbox.openclaw_install)
  - iproute2
extends_documentation_fragment:
  - clawfleet.sandbox._common
  - clawfleet.sandbox._common.state
  - clawfleet.sandbox._common.fleet
options:
  config:
    description:
      - The whole config, in OpenClaw's keys, with references in place of secrets.
      - >-
        At a key where OpenClaw takes no reference, C({source: file, provider: clawfleet, id: /NAME}) is replaced on
        the host by that one of O(secrets).
    type: dict
    default: {}
  secrets:
    description:
      - Secrets by name, written to C(~/.openclaw/clawfleet-secrets.json) for the config's file references.
      - The one named C(gateway) is generated and kept, unless it is given.
    type: dict
    default: {}
  withheld:
    description: The names of those among O(secrets) that are for something else, and are not written.
    type: list
    elements: str
    default: []
  environment:
    description:
      - "Environment variables for OpenClaw. A value is text, or C({secret: NAME}) for one of O(secrets)."
      - An unsandboxed agent's commands inherit them, so prefer file references for secrets.
    type: dict
    default: {}
  pair_tokens:
    description:
      - >-
        Tokens to generate, by name. Each is put wherever O(config) has C(token: "${NAME}"), because A2A takes no file
        reference.
      - >-
        The value is null, or the peer of M(clawfleet.sandbox.gateway_link) that generates the same token under the
        same name.
    type: dict
    default: {}
  plugin_files:
    description: The texts of this collection's OpenClaw plugin, by file name. They go to C(/opt/clawfleet/plugin).
    type: dict
    default: {}
  plugin_packages:
    description:
      - Plugins to install from npm. One that an earlier call listed and this one does not is removed.
      - If a new one does not load, the previous plugins and config are put back.
    type: list
    elements: dict
    default: []
    suboptions:
      name: {description: The package's name., type: str, required: true}
      version: {description: Its exact version., type: str, required: true}
      integrity: {description: "Its checksum, as in a lock file.", type: str, required: true}
      packages:
        description: For a plugin that does not hold its dependencies, the C(packages) of a lock file with it and them.
        type: dict
        version_added: 0.3.0
  logins:
    description: The model providers that take a login, each with the agents that use it. See RV(missing_logins).
    type: dict
    default: {}
    version_added: 0.3.0
  npm_registry: {description: An npm mirror., type: str}
  user: {description: The service user., type: str, default: openclaw}
  fenced:
    description: Start only if the table of M(clawfleet.sandbox.sandbox_fence) can be loaded.
    type: bool
    default: false
  docker:
    description:
      - With V(broker), harden the service, and run a broker that makes only the sandboxes that O(config) describes.
      - With V(full), or if omitted, remove that broker. Give M(clawfleet.sandbox.openclaw_install) the same value.
    type: str
    choices: [full, broker]
    version_added: 0.3.0
  adopt:
    description:
      - Take over a gateway that this module did not set up. Otherwise its config is refused.
      - >-
        Its state and workspaces are archived, and its user or system unit is stopped. If the new gateway does not
        become ready, the old one is put back. If it does, the old unit and sandboxes are removed and, with O(fenced),
        so are C(socat-bridge-docker0-gateway) and C(socat-bridge-docker0-vps-ssh).
    type: bool
    default: false
  adopt_accounts:
    description: >-
      By channel, the new name of each account of the gateway that is taken over. Its link, conversations and jobs
      follow it, and go back if the takeover fails.
    type: dict
    default: {}
  version:
    description: The release of OpenClaw that is to run. A running gateway of another is not taken over.
    type: str
  timeout: {description: How many seconds the gateway may take to become ready., type: int, default: 420}
  accepted:
    description:
      - >-
        RV(accepted) from a call in check mode earlier in the run. If the config, secrets, environment, plugins and
        program are still those, OpenClaw is not asked again.
    type: str
"""

EXAMPLES = r"""
- name: Run a gateway
  clawfleet.sandbox.openclaw_gateway:
    config:
      gateway:
        mode: local
        bind: loopback
        auth: {mode: token, token: {source: file, provider: clawfleet, id: /gateway}}
      secrets:
        providers:
          clawfleet: {source: file, mode: json, path: /home/openclaw/.openclaw/clawfleet-secrets.json}
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
applied_by:
  description: V(reload) or V(restart); null if the gateway needed neither, and in check mode.
  returned: when O(state=present)
  type: str
accepted:
  description: A digest of what OpenClaw accepted; null if it was not asked, or a plugin was still missing.
  returned: when O(state=present)
  type: str
config_changes:
  description: The ids of the agents that were C(added) and C(removed), and the other C(keys) that changed; or null.
  returned: when O(state=present)
  type: dict
missing_logins:
  description: Those of O(logins) for which an agent has no login, or one that has run out.
  returned: when O(state=present)
  type: list
  elements: str
  version_added: 0.3.0
backup:
  description: The archive of the gateway as it was.
  returned: when a gateway was taken over
  type: str
"""

from ..module_utils._backends.openclaw_gateway import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
