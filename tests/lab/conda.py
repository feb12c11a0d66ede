"""Programs from conda-forge."""

import asyncio
from pathlib import Path

from lab.settings import CACHE
from lab.util import LabError, remove_tree


def install(spec: str, prefix: Path, cache: Path = CACHE / "conda") -> None:
    try:
        import rattler  # noqa: PLC0415 - slow to load, and only a cold cache needs it
    except ImportError as error:
        raise LabError(f"installing {spec} from conda-forge needs the Python package py-rattler") from error

    async def solve_and_install() -> None:
        records = await rattler.solve(["conda-forge"], [spec], virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(records, prefix, cache_dir=cache, show_progress=False)

    remove_tree(prefix)
    asyncio.run(solve_and_install())
