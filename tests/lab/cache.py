"""Building things once."""

import hashlib
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from lab.settings import CACHE
from lab.util import say, write


def once(name: str, build: Callable[[], object], *inputs: str | Path) -> None:
    """Run `build` unless it last finished with the same inputs. A path stands for the file's contents."""
    parts = (item.read_bytes() if isinstance(item, Path) else item.encode() for item in inputs)
    digest = hashlib.sha256(b"\0".join(parts)).hexdigest()
    stamp = CACHE / "stamps" / name
    if stamp.exists() and stamp.read_text() == digest:
        return
    stamp.unlink(missing_ok=True)
    say(f"{name}: building")
    build()
    write(stamp, digest)
    say(f"{name}: done")


@contextmanager
def scratch() -> Iterator[Path]:
    """A temporary directory on the cache's file system, so that results can be renamed into place."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=CACHE) as directory:
        Path(directory).chmod(0o755)
        yield Path(directory)
