import pytest
from harness.faults import HOST, finish, start
from harness.fleet import sh
from lab import hosts


@pytest.fixture(scope="session", autouse=True)
def _a_host_with_a_small_home():
    hosts.start(HOST)
    sh(HOST, "mountpoint -q /home || mount -t tmpfs -o size=300m,mode=755 home /home")


@pytest.fixture
def run(tmp_path):
    def run(agents, *options, fails=False, **overrides):
        done = finish(start(tmp_path, agents, *options, **overrides))
        assert bool(done.status) == fails, done
        return done

    return run
