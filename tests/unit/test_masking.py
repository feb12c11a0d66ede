"""A secret that a module finds on the host does not leave it, whichever ansible-core runs."""

from __future__ import annotations

import json
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.errors import HostError
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system import module as module_runner
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import Host

MADE, GIVEN = "made-on-the-host-4c1f", "given-as-an-option-9e2b"


@pytest.mark.parametrize("fails", [False, True])
def test_no_part_of_a_result_holds_a_secret(run_module: Callable[..., Any], fails: bool) -> None:
    def apply(host: Host, params: dict[str, Any]) -> dict[str, Any]:
        host.secrets.update([MADE, MADE[:8], ""])
        host.warnings.append(f"warned of {MADE}")
        host.change(f"subject {MADE}", f"old {params['token']}", MADE)
        if fails:
            raise HostError(f"its log says {MADE}")
        return {"found": [{"lines": (f"a {MADE} b", 7, None)}]}

    spec = {"token": {"type": "str", "no_log": True}}
    module = SimpleNamespace(main=lambda: module_runner.run_module(spec, apply, changes_host=False))
    result = run_module(module, token=GIVEN)
    assert "4c1f" not in json.dumps(result)
    assert result["diff"][0]["before"] == "old ********\n"
    if fails:
        assert result["msg"] == "its log says ********"
    else:
        assert result["found"] == [{"lines": ["a ******** b", 7, None]}]
