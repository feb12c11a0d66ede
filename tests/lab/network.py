"""The lab's network namespace: one bridge, and no link to anything else."""

from pathlib import Path

from lab.settings import NAME, PREFIX_LENGTH, ROUTER, Host
from lab.util import call, succeeds

_HANDLE = Path("/run/netns") / NAME
ENTER = ("nsenter", f"--net={_HANDLE}")  # `ip netns exec` would remount /sys and hide the cgroups
_BRIDGE = "lab0"
# With nowhere to forward to, the router answers "unreachable" where it would otherwise stay silent.
_SYSCTLS = {"ip_forward": 1, "icmp_ratemask": 0}


def exists() -> bool:
    return succeeds(*ENTER, "true")


def create() -> None:
    call("ip", "netns", "add", NAME)
    _ip(
        ENTER,
        "link set lo up",
        # A fixed MAC address: a bridge would otherwise change its own as hosts come and go.
        f"link add {_BRIDGE} address {mac(ROUTER)} up type bridge",
        f"address add {ROUTER}/{PREFIX_LENGTH} dev {_BRIDGE}",
    )
    for name, value in _SYSCTLS.items():
        call(*ENTER, "tee", f"/proc/sys/net/ipv4/{name}", stdin=str(value))


def plug_in(host: Host, pid: int) -> None:
    """Give eth0 to the network namespace of process `pid`."""
    succeeds(*ENTER, "ip", "link", "delete", host.name)  # the kernel may not yet have cleared the last boot's
    peer = f"peer name eth0 address {mac(host.address)} netns {pid}"
    _ip(ENTER, f"link add name {host.name} master {_BRIDGE} up type veth {peer}")
    _ip(
        ("nsenter", "--net", f"--target={pid}"),
        f"address add {host.address}/{PREFIX_LENGTH} dev eth0",
        "link set eth0 up",
        f"route add default via {ROUTER}",
    )


def tap(host: Host) -> str:
    """The name of a new port on the bridge, for QEMU."""
    succeeds(*ENTER, "ip", "link", "delete", host.name)
    _ip(ENTER, f"tuntap add {host.name} mode tap", f"link set {host.name} master {_BRIDGE} up")
    return host.name


def mac(address: str) -> str:
    return "02:00:" + ":".join(f"{int(octet):02x}" for octet in address.split("."))


def pids() -> set[int]:
    return set(map(int, call("ip", "netns", "pids", NAME).split())) if exists() else set()


def remove() -> None:
    if _HANDLE.exists():
        call("ip", "netns", "delete", NAME)


def _ip(enter: tuple[str, ...], *commands: str) -> None:
    call(*enter, "ip", "-batch", "-", stdin="\n".join(commands))
