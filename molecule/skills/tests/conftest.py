from pathlib import Path

import pytest
from harness import built
from lab import hosts
from lab.mirror import node
from lab.settings import MIRROR_URL

HOST = "spare-2"
FILES = Path(__file__).with_name("files")


def prepare() -> None:
    hosts.start(HOST)
    archive = f"node/v{node.VERSION}/node-v{node.VERSION}-linux-{node.CPU}.tar.gz"
    for name in ("prepare.sh", "world.py"):
        hosts.run(HOST, f"mkdir -p /run/prepare; cat > /run/prepare/{name}", stdin=(FILES / name).read_text())
    hosts.run(HOST, f"bash /run/prepare/prepare.sh {MIRROR_URL} {archive}", timeout=1500)


@pytest.fixture(scope="session", autouse=True)
def _a_host_with_docker_and_base_images() -> None:
    """The tests run prepare.sh again, for the part that does not outlast a boot."""
    built.hosts_from("skills", prepare, Path(__file__), FILES / "prepare.sh")
