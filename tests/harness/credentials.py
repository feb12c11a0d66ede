"""The fleet of the credentials scenario, and the servers that it talks to."""

import copy
from typing import Any

from lab import decoys, forge, hosts
from lab.forge import API, ELSEWHERE, GIT, MISNAMED, OTHER_PORT, UNSIGNED

from harness import fleet, solo

HOST = solo.GATEWAY
# By the user that each is to the forge.
SECRETS = {
    "coder": "lab-planted-coder",
    "docs": "lab-planted-docs",
    "keyed": "lab-planted key %[src] ${HOME} #\"'\\",
    "other": "lab-planted-other",
    "renewed": "lab-planted-" + "long" * 2045,
}
CODER = {
    "GH_ENTERPRISE_TOKEN": {
        "secret": SECRETS["coder"],
        "hosts": [GIT, API, UNSIGNED, MISNAMED],
        "allow": ["/acme/app.git/*", "GET /repos/acme/app/*", "GET /api/v3/user"],
    },
    "DOCS": {"secret": {"from_secret": "docs"}, "hosts": [GIT], "allow": "/acme/docs.git/*"},
    "KEY": {"secret": SECRETS["keyed"], "hosts": [f"{API}:{OTHER_PORT}"], "header": "X-Api-Key"},
}
OTHER = {"TOKEN": {"secret": SECRETS["other"], "hosts": [API], "allow": ["GET /repos/acme/app/*"]}}
PACKAGES = ["gh", "nodejs"]
FLEET: dict[str, Any] = {
    "openclaw_secrets": {"docs": SECRETS["docs"]},
    "openclaw_agents": {
        "coder": {"sandbox": {"packages": PACKAGES, "credentials": CODER, "egress": [ELSEWHERE, API]}},
        "other": {"sandbox": {"credentials": OTHER}},
    },
}


def set_stage() -> None:
    forge.start({token: user for user, token in SECRETS.items()})
    decoys.start(forge.NAMES)
    trust = "mkdir -p /usr/local/share/ca-certificates; cat >/usr/local/share/ca-certificates/forge.crt"
    hosts.run(HOST, f"{trust}; update-ca-certificates --fresh", stdin=forge.AUTHORITY.read_text())


def with_coders_secret(secret: str) -> dict[str, Any]:
    changed = copy.deepcopy(FLEET)
    changed["openclaw_agents"]["coder"]["sandbox"]["credentials"]["GH_ENTERPRISE_TOKEN"]["secret"] = secret
    return changed


def run(agent: str, script: str) -> tuple[str, list[dict[str, Any]]]:
    """What a script prints in the agent's sandbox, and the requests that reach the forge meanwhile."""
    forge.take_requests()
    done = fleet.in_sandbox(HOST, agent, script)
    return (done.stdout + done.stderr).strip(), forge.take_requests()
