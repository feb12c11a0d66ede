"""Which programs a sandbox image has. Asking takes a container, so the answer is kept for as long as the image is."""

from __future__ import annotations

from collections.abc import Collection

from .._system.docker import connect, find_image
from .._system.files import read_record, write_record
from .._system.host import Host

RECORD = "programs"
_LIST = 'IFS=:; for d in $PATH; do for f in "$d"/*; do [ -f "$f" ] && [ -x "$f" ] && echo "${f##*/}"; done; done; true'
_CONFINED = ("--rm", "--pull=never", "--network=none", "--read-only", "--cap-drop=ALL", "--memory=128m")


def _ask(host: Host, image: str) -> str:
    command = ("docker", "run", *_CONFINED, "--security-opt=no-new-privileges", "--entrypoint=/bin/sh", image)
    return " ".join(sorted(set(host.run(*command, "-c", _LIST).stdout.split())))


def programs_of(host: Host, tags: Collection[str]) -> dict[str, set[str]]:
    """By tag, for the images that are there. Keeping the answer is a chore, and no change."""
    engine = connect(host) if tags else None
    if tags and not engine:
        return {}
    ids = {tag: image["Id"] for tag in tags if (image := find_image(engine, tag))}
    known = read_record(RECORD).get("images", {})
    images = {image: known.get(image) or _ask(host, image) for image in set(ids.values())}
    if images != known:
        host.has_chores = True
        write_record(Host(host.check_mode), RECORD, {"images": images} if images else {})
    return {tag: set(images[image].split()) for tag, image in ids.items()}
