#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: sandbox_egress
short_description: Give a sandbox a proxy to the domains that it may reach
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - >-
    Runs a Squid for each agent, as C(clawfleet-egress-NAME.service), on that agent's network alone. It refuses
    private addresses and the host's own, whatever name leads to them, and logs each request to the journal.
  - It starts only with the table of M(clawfleet.sandbox.sandbox_fence), which needs C(proxy=true) and an opening.
  - >-
    An agent with credentials also gets an HAProxy, C(clawfleet-credentials-NAME.service), which needs the fence's
    C(credentials=true). Its sandbox should mount C(/var/lib/clawfleet/trust/NAME), trust the C(bundle.pem) in it, and
    give git the C(gitconfig) in it.
requirements:
  - squid
  - haproxy, openssl and ca-certificates, for credentials
  - iproute2
extends_documentation_fragment:
  - clawfleet.sandbox._common
  - clawfleet.sandbox._common.state
  - clawfleet.sandbox._common.fleet
options:
  <<: &item
    name: {description: The agent's id., type: str}
    allow:
      description: V(public), or domains such as V(pypi.org), V(*.example.com) and V(example.com:8443).
      type: list
      elements: str
    address: {description: The host's address on the agent's network., type: str}
    subnet: {description: That network's range., type: str}
    browser_address: {description: The host's address on the network of the agent's browser., type: str}
    browser_subnet: {description: That network's range., type: str}
    credentials:
      description: Secrets that the proxy puts in place of placeholders. Their hosts need no entry in C(allow).
      type: list
      elements: dict
      default: []
      suboptions:
        name: {description: Its name in the log. It has the form of a variable's name., type: str, required: true}
        placeholder: {description: What the sandbox sends in place of the secret., type: str, required: true}
        secret: {description: The secret's name in O(secrets)., type: str, required: true}
        hosts:
          description: The HTTPS servers that get it, such as V(github.com) and V(git.example.com:8443).
          type: list
          elements: str
          required: true
        allow:
          description: The requests that get it, such as V(/acme/app.git/*) and V(GET /user).
          type: list
          elements: str
          required: true
        header: {description: A header whose whole value may be the placeholder., type: str}
        username: {description: The user's name that git sends with it., type: str, default: x-access-token}
  agents:
    description: A list of agents, in place of O(name).
    type: list
    elements: dict
    suboptions:
      <<: *item
      state:
        description: Overrides O(state) for this item.
        type: str
        choices: [present, absent]
  port: {description: The proxies' port., type: int, default: 13128}
  deny:
    description: More addresses to refuse.
    type: list
    elements: str
    default: []
  deny_nat:
    description: Also refuse the public address of a host behind NAT, as its Tailscale has learnt it.
    type: bool
    default: true
  secrets:
    description: The values of the credentials, by name. Only root and each one's own proxy can read them on the host.
    type: dict
    default: {}
  exclusive:
    description: Also remove the proxies of agents that are not listed, whichever O(fleet) made them.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Let scout reach PyPI
  clawfleet.sandbox.sandbox_egress:
    name: scout
    allow: [pypi.org, "*.pythonhosted.org"]
    address: 10.213.0.1
    subnet: 10.213.0.0/28
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
"""

from ..module_utils._backends.sandbox_egress import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
