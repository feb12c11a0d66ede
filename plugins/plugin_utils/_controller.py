"""What the controller must have installed. Only some playbooks need some of it, so each asks for its own."""

from __future__ import annotations

import importlib.util
import sys

from ansible.errors import AnsibleActionFail

_PACKAGES = {"dotenv": "python-dotenv"}


def require_libraries(who: str, *names: str) -> None:
    if missing := " ".join(_PACKAGES.get(name, name) for name in names if not importlib.util.find_spec(name)):
        raise AnsibleActionFail(f"{who} needs {missing}. Run: {sys.executable} -m pip install {missing}")
