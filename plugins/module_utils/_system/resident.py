"""Programs that stay on a host, for systemd to run: one of our Python modules, with all of ours that it imports."""

from __future__ import annotations

import ast
import importlib.util
import os
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from .._core.errors import HostError
from .._core.names import digest, header
from .files import ensure_folder, file_holds, remove, write_file
from .host import Host

FOLDER = "/usr/local/libexec/clawfleet"
_ENTRY = "__main__.py"
_PACKAGE = "clawfleet"
_OURS = __name__.rsplit(".", 2)[0]


def _source(module: str) -> str:
    """Under Ansible, modules come from a zip file."""
    spec = importlib.util.find_spec(module)
    if not (get_source := getattr(spec and spec.loader, "get_source", None)):
        raise HostError(f"The source of {module} was not sent to this host.")
    return str(get_source(module))


def _imports(module: str, source: str) -> Iterator[str]:
    """Our packages are one level deep, so what is taken from a package is a module."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            is_package = base.rpartition(".")[0] == _OURS
            yield from (f"{base}.{alias.name}" if is_package else base for alias in node.names)


def files_of(main: ModuleType) -> dict[str, str]:
    """By path in the program's folder."""
    sources: dict[str, str] = {}
    waiting = [main.__name__]
    while waiting:
        if (module := waiting.pop()) not in sources:
            sources[module] = _source(module)
            waiting += _imports(module, sources[module])
    names = {module: module.replace(_OURS, _PACKAGE, 1) for module in sources}
    entry = f'import runpy\n\nrunpy.run_module("{names[main.__name__]}", run_name="__main__")\n'
    files = {f"{names[module].replace('.', '/')}.py": source for module, source in sources.items()}
    return {path: header() + text for path, text in {**files, _ENTRY: entry}.items()}


def command(name: str) -> str:
    return f"/usr/bin/python3 -I -B -u {FOLDER}/{name}"


def entry_path(name: str) -> str:
    """It is written anew whenever the program changes."""
    return f"{FOLDER}/{name}/{_ENTRY}"


def installed() -> list[str]:
    return sorted(path.parent.name for path in Path(FOLDER).glob(f"*/{_ENTRY}"))


def ensure_program(host: Host, name: str, main: ModuleType) -> bool:
    """True if it had to change."""
    folder, files = Path(FOLDER, name), files_of(main)
    found = [folder, *folder.rglob("*")] if folder.exists() else []
    for path in filter(Path.is_dir, found):
        ensure_folder(host, str(path))
    strays = [path for path in found if not path.is_dir() and str(path.relative_to(folder)) not in files]
    differing = [path for path, text in files.items() if not _is_roots(folder / path, text)]
    if not (strays or differing):
        return False
    before = "other files" if folder.exists() else "absent"
    if host.change(str(folder), before, f"{len(files)} files, {digest(repr(sorted(files.items())), 12)}"):
        for stray in strays:
            stray.unlink()
        for file in dict.fromkeys([*differing, _ENTRY]):
            write_file(str(folder / file), files[file])
    return True


def _is_roots(path: Path, text: str) -> bool:
    return file_holds(str(path), text) and (found := os.lstat(path)).st_uid == 0 and not found.st_mode & 0o022


def remove_program(host: Host, name: str) -> None:
    remove(host, f"{FOLDER}/{name}")
