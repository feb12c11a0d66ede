"""Copies of all the lab's hosts and their tailnet, in the cache. A name holds one copy, that of its latest key."""

import hashlib
import shutil
from collections.abc import Iterator
from pathlib import Path

from lab import engine, hosts, services
from lab.cache import scratch
from lab.settings import CACHE, SOURCE
from lab.util import call, in_parallel, remove_tree, say, write

ROOT = CACHE / "snapshots"
# What hosts start from, install from and let in.
_SUPPLIES = ("rootfs-*.tar", "mirror", "bin", "ssh")


def key(*inputs: str | Path) -> str:
    """A digest of `inputs` and of the lab itself. A path stands for all that is below it, wherever it lies."""
    parts: list[object] = [item if isinstance(item, str) else _contents(item) for item in (SOURCE, *inputs)]
    # Too large to read each time, and only `up` writes them.
    for path in (path for pattern in _SUPPLIES for top in sorted(CACHE.glob(pattern)) for path in _files(top)):
        parts.append((str(path.relative_to(CACHE)), path.stat().st_size, path.stat().st_mtime_ns))
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def exists(name: str, key: str) -> bool:
    stamp = ROOT / name / "key"
    return stamp.exists() and stamp.read_text() == key


def save(name: str, key: str) -> None:
    """The hosts must have been stopped."""
    say(f"{name}: saving")
    remove(name)
    with scratch() as work:
        draft = work / name
        draft.mkdir(mode=0o700)
        for host in hosts.existing():
            _copy([(folder, draft / "hosts" / host / part) for part, folder in engine.folders(host).items()])
        if services.TAILNET.exists():
            shutil.copy(services.TAILNET, draft)
        write(draft / "key", key)
        call("sync", "--file-system", draft)
        ROOT.mkdir(exist_ok=True)
        draft.rename(ROOT / name)


def restore(name: str) -> None:
    """Into a lab that has no hosts yet. They are left booted."""
    say(f"{name}: restoring")
    saved = {folder.name: folder for folder in (ROOT / name / "hosts").iterdir()}
    tailnet = ROOT / name / services.TAILNET.name
    services.replace_tailnet(tailnet if tailnet.exists() else None)
    hosts.create(*saved)
    _copy([(saved[host] / part, folder) for host in saved for part, folder in engine.folders(host).items()])
    say(f"{name}: booting")
    hosts.start(*saved)


def remove(name: str) -> None:
    if (ROOT / name).exists():
        with scratch() as work:  # so that a removal that is cut off leaves no half
            (ROOT / name).rename(work / name)


def _copy(pairs: list[tuple[Path, Path]]) -> None:
    def copy(source: Path, target: Path) -> None:
        remove_tree(target)
        target.parent.mkdir(parents=True, exist_ok=True)
        # Overlayfs keeps state in extended attributes. Unless they are named, cp ignores a failure to copy them.
        call("cp", "--archive", "--preserve=xattr", "--reflink=auto", source, target)

    in_parallel(lambda pair: copy(*pair), pairs)


def _contents(top: Path) -> list[tuple[str, int, str]]:
    return [
        (str(path.relative_to(top)), path.stat().st_mode & 0o100, hashlib.sha256(path.read_bytes()).hexdigest())
        for path in _files(top)
    ]


def _files(top: Path) -> Iterator[Path]:
    if not top.is_dir():
        yield top
    elif top.name != "__pycache__":
        for child in sorted(top.iterdir()):
            yield from _files(child)
