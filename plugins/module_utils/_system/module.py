"""The one place where our logic meets AnsibleModule."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Collection
from typing import Any

from .._core.errors import HostError
from .._core.names import DEFAULT_FLEET, FLEET_NAME, require
from .host import Host
from .payload import compile_imports_once
from .run_lock import guard, in_a_run

Params = dict[str, Any]

STATE: Params = {"state": {"type": "str", "choices": ["present", "absent"], "default": "present"}}
FLEET: Params = {"fleet": {"type": "str", "default": DEFAULT_FLEET}}
EXCLUSIVE: Params = {"exclusive": {"type": "bool", "default": False}}


def one_or_many(plural: str, item: Params) -> Params:
    """An argument spec that takes the item's options directly, or a list of items under `plural`."""
    own_state = {"state": {"type": "str", "choices": ["present", "absent"]}}
    return {**item, **STATE, plural: {"type": "list", "elements": "dict", "options": {**item, **own_state}}}


def split_items(params: Params, plural: str) -> tuple[list[Params], list[str]]:
    """The items that should be present, and the names that should be absent."""
    if (params[plural] is None) == (params["name"] is None):
        raise HostError(f"Give either name, for one item, or {plural}, for a list.")
    items = [params] if params[plural] is None else params[plural]
    for name, count in Counter(item["name"] for item in items).items():
        if not name:
            raise HostError(f"Each item of {plural} needs a name.")
        if count > 1:
            raise HostError(f"{plural} lists {name!r} {count} times. Keep one.")
    absent = [item["name"] for item in items if (item["state"] or params["state"]) == "absent"]
    return [item for item in items if item["name"] not in absent], absent


def masked(value: Any, secrets: Collection[str]) -> Any:
    """Done here, because ansible-core 2.22 would send each secret to the controller, and mask only what it prints."""
    if isinstance(value, dict):
        return {key: masked(inner, secrets) for key, inner in value.items()}
    if isinstance(value, list | tuple | set):
        return [masked(inner, secrets) for inner in value]
    if isinstance(value, str):
        # The longest first, since one may be a part of another.
        for secret in sorted((one for one in secrets if one and one in value), key=len, reverse=True):
            value = value.replace(secret, "********")
    return value


def run_module(spec: Params, apply: Callable[[Host, Params], Params], *, changes_host: bool = True) -> None:
    compile_imports_once()
    # A resident program uses the rest of this file, on a host that has no Ansible.
    from ansible.module_utils.basic import AnsibleModule  # noqa: PLC0415

    module = AnsibleModule(argument_spec=spec, supports_check_mode=True)
    host = Host(check_mode=module.check_mode)
    try:
        if module.params.get("fleet") is not None:
            require(FLEET_NAME, module.params["fleet"], "fleet")
        with guard(needed=changes_host and not host.check_mode):
            result = apply(host, module.params)
    # The Docker SDK's errors are OSErrors too.
    except (HostError, OSError) as error:
        result = {"failed": True, "msg": str(error)}
    if host.changes and not host.check_mode:
        # What is reported must outlast a power cut, also what ufw, tar and ssh-keygen wrote, and what was removed.
        os.sync()
    secrets = host.secrets | module.no_log_values
    for warning in masked(host.warnings, secrets):
        module.warn(warning)
    result.update(changed=bool(host.changes), changes=[change.subject for change in host.changes])
    if module._diff:
        result["diff"] = [
            change.as_diff() for change in dict.fromkeys(host.changes) if not (change.awaited and in_a_run())
        ]
    result = masked(result, secrets)
    if result.pop("failed", False):
        module.fail_json(**result)
    module.exit_json(**result)
