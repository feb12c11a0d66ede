import subprocess
import sys
from types import SimpleNamespace

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._backends import host_status_info
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system import resident
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Host

from .support import converge, needs_root

pytestmark = needs_root


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(resident, "FOLDER", str(tmp_path))
    return tmp_path


def run(module, *, check=False):
    resident.ensure_program(host := Host(check_mode=check), "look", module)
    return {"changed": bool(host.changes)}


def test_a_program_runs_with_the_standard_library_alone(folder):
    converge(run, host_status_info, folder)
    words = resident.command("look").split()[1:]
    done = subprocess.run([sys.executable, "-S", *words], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
    assert resident.installed() == ["look"]
    assert not (folder / "look/clawfleet/_backends/vps_sshd.py").exists()


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_text("pass\n"),
        lambda path: path.unlink(),
        lambda path: path.parent.chmod(0o777),
        lambda path: path.chmod(0o666),
        lambda path: path.with_name("stray.py").touch(),
    ],
)
def test_damage_is_drift(folder, damage):
    run(host_status_info)
    damage(folder / "look/clawfleet/_core/errors.py")
    converge(run, host_status_info, folder)


def test_a_module_that_was_not_sent_is_named(folder):
    with pytest.raises(resident.HostError, match="not sent"):
        run(SimpleNamespace(__name__=host_status_info.__name__ + "_gone"))
    assert resident.installed() == []
