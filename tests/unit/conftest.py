from __future__ import annotations

import json
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest
from ansible.module_utils.testing import patch_module_args
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system import files
from hypothesis import HealthCheck, configuration, settings

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck)
settings.register_profile("long", settings.get_profile("seeded"), max_examples=2000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "seeded"))
# Hypothesis keeps caches even without a database, by default in the checkout.
_CACHE = tempfile.TemporaryDirectory(prefix="hypothesis-")
configuration.set_hypothesis_home_dir(_CACHE.name)


def pytest_unconfigure() -> None:
    _CACHE.cleanup()


@pytest.fixture(autouse=True)
def _no_waiting_for_disks(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(os, "sync", lambda: None)


@pytest.fixture
def records(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    monkeypatch.setattr(files, "STATE_DIR", str(tmp_path / "state"))
    return tmp_path / "state/records"


@pytest.fixture
def run_module(capsys: pytest.CaptureFixture[str], records: Path) -> Callable[..., Any]:
    def run(module: ModuleType, *, check: bool = False, **options: object) -> Any:
        # no_log keeps the call out of this machine's syslog.
        modes = {"_ansible_check_mode": check, "_ansible_diff": True, "_ansible_no_log": True}
        with patch_module_args({**options, **modes}), pytest.raises(SystemExit):
            module.main()
        result = json.loads(capsys.readouterr().out)
        # ansible-core 2.22 hands no_log options back under this key, which the controller takes out.
        given = json.dumps(options, default=str)
        assert all(json.dumps(secret)[1:-1] in given for secret in result.pop("_ansible_new_secrets", []))
        return result

    return run
