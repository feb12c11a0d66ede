"""Usage: python -m interpreter FOLDER VERSION...

Makes a virtual environment with one of these versions of Python. If the machine has none, conda-forge supplies it.
"""

import shutil
import subprocess
import sys
from pathlib import Path

from lab import conda


def installed(versions: list[str]) -> str | None:
    for program in filter(None, (shutil.which(f"python{version}") for version in versions)):
        # A version manager's shim may lead nowhere, and Debian's Python may lack its venv package.
        if not subprocess.run([program, "-c", "import ensurepip"], capture_output=True, check=False).returncode:
            return program
    return None


def fetched(version: str, folder: Path) -> str:
    conda.install(f"python {version}.*", folder / "python", cache=folder / "downloads")
    return str(folder / "python/bin/python3")


def main(name: str, *versions: str) -> None:
    folder = Path(name).absolute()
    program = installed(list(versions)) or fetched(versions[0], folder.with_name(f"{folder.name}-conda"))
    subprocess.run([program, "-m", "venv", "--clear", folder], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
