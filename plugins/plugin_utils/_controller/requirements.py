"""What the controller must have installed. Only some playbooks need some of it, so each asks for its own."""

from __future__ import annotations

import importlib.util
import sys

from ansible.errors import AnsibleActionFail
from ansible.release import __version__ as ansible_version

OLDEST_ANSIBLE = (2, 19)
_PACKAGES = {"dotenv": "python-dotenv"}


def require_libraries(who: str, *names: str) -> None:
    if missing := " ".join(_PACKAGES.get(name, name) for name in names if not importlib.util.find_spec(name)):
        raise AnsibleActionFail(f"{who} needs {missing}. Run: {sys.executable} -m pip install {missing}")


def refuse_unfit_controller() -> None:
    if tuple(int(part) for part in ansible_version.split(".")[:2]) < OLDEST_ANSIBLE:
        raise AnsibleActionFail(
            f"clawfleet.sandbox needs ansible-core 2.19 or later, and this is {ansible_version}. "
            "In a virtual environment, run: pip install 'ansible-core>=2.19' netaddr"
        )
    require_libraries("clawfleet.sandbox", "netaddr")
