"""Write the generated files, or name those that are out of date."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from . import REPOSITORY
from .interfaces import role_interfaces
from .readmes import role_readmes
from .tasks import fleet_variables, step_tasks

# In order: a generator may read what an earlier one wrote. Paths are absolute, or relative to the repository.
GENERATORS: tuple[Callable[[], dict[Path, str]], ...] = (role_interfaces, step_tasks, fleet_variables, role_readmes)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.generate", description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a file is out of date")
    check = parser.parse_args(arguments).check
    stale = False
    for generator in GENERATORS:
        for name, text in generator().items():
            path = REPOSITORY / name
            if path.exists() and path.read_text(encoding="utf-8") == text:
                continue
            if check:
                stale = True
                print(f"{path.relative_to(REPOSITORY)} is out of date. Run: make generate")
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text, encoding="utf-8")
                print(f"Wrote {path.relative_to(REPOSITORY)}")
    return int(stale)


if __name__ == "__main__":
    sys.exit(main())
