"""Disks that boot, made from the hosts in a snapshot. They lie in its folder, and so go with it."""

from pathlib import Path

from lab import network, rootfs, snapshots
from lab.cache import scratch
from lab.settings import PREFIX_LENGTH, ROUTER, SOURCE, Host
from lab.util import call, say


def of(snapshot: str, host: Host) -> Path:
    """A folder with the files image, kernel and initrd. It is made if need be, with packages from the lab's mirror."""
    folder = snapshots.ROOT / snapshot / "disks" / host.name
    if not folder.exists():
        say(f"{host.name}: making a disk")
        with scratch() as work:
            saved = snapshots.ROOT / snapshot / "hosts" / host.name
            address = (f"{host.address}/{PREFIX_LENGTH}", network.mac(host.address), ROUTER)
            # Its mounts and processes end with it.
            apart = (*network.ENTER, "unshare", "--mount", "--pid", "--fork", "--kill-child", "--uts")
            call(*apart, "sh", SOURCE / "files/make-disk.sh", rootfs.archive(host.suite), saved, *address, cwd=work)
            call("sync", "--file-system", work)
            folder.parent.mkdir(exist_ok=True)
            (work / "disk").rename(folder)
    return folder
