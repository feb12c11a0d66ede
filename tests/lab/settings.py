"""Where the lab keeps things, and what is on its network. inventories/lab repeats some of these."""

from dataclasses import dataclass
from pathlib import Path

NAME = "clawfleet-lab"  # also names the network namespace and the cgroup
STATE = Path("/var/tmp") / NAME
CACHE = Path("/var/cache") / NAME
MIRROR = CACHE / "mirror"
SOURCE = Path(__file__).resolve().parent
PROJECT = SOURCE.parents[1]

ROUTER = "192.0.2.1"  # the hosts' default route, and the address of every service
PREFIX_LENGTH = 24
MIRROR_PORT = 80
CONTROL_PORT = 9911
MODEL_PORT = 8000
DISCORD_PORT = 8090
TELEGRAM_PORT = 8091
SLACK_PORT = 8092
SEARCH_PORT = 8093
MIRROR_URL = f"http://{ROUTER}"


@dataclass(frozen=True)
class Host:
    name: str
    address: str
    suite: str
    user: str = "root"
    port: int = 22


HOSTS = {
    host.name: host
    for host in (
        Host("gateway-a", "192.0.2.11", "trixie"),
        Host("gateway-b", "192.0.2.12", "bookworm", user="admin", port=2222),
        Host("vps", "192.0.2.13", "trixie"),
    )
}
# Started only by name, for scenarios that need a host beside the fleet.
SPARES = {
    host.name: host for host in (Host("spare-1", "192.0.2.14", "trixie"), Host("spare-2", "192.0.2.15", "trixie"))
}
# The gateway of the scenarios that need only one.
SOLO = "gateway-a"
EVERY_HOST = HOSTS | SPARES
SUITES = sorted({host.suite for host in HOSTS.values()})
