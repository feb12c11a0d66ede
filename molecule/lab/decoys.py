"""An internet, a LAN and a name server, all inside the lab, for sandboxes to be kept from."""

import sys
import zipfile

from lab import network
from lab.daemon import Daemon
from lab.settings import MIRROR, ROUTER, STATE
from lab.util import call, succeeds, write

INTERNET, LAN = "198.51.100.1", "10.99.0.1"
WEB_PORT, UDP_PORT = 8080, 7777
QUERY_LOG = STATE / "decoy-dns.log"
_SITE, _CERTIFICATE = STATE / "decoy", STATE / "decoy.pem"


def _fill_site() -> None:
    write(_SITE / "index.html", "DECOY\n")
    write(_SITE / "repo.git/info/refs", f"{'1' * 40}\trefs/heads/main\n")
    write(_SITE / "repo.git/HEAD", "ref: refs/heads/main\n")
    with zipfile.ZipFile(_SITE / "decoy-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("decoy-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: decoy\nVersion: 1.0\n")
        wheel.writestr("decoy-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
    write(_SITE / "package/package.json", '{"name": "decoy", "version": "1.0.0"}')
    call("tar", "--create", "--gzip", "--file=decoy.tgz", "package", cwd=_SITE)
    if not (_SITE / "debian").exists():
        (_SITE / "debian").symlink_to(MIRROR / "debian")
    subject = ("-subj", "/CN=decoy", "-keyout", _CERTIFICATE, "-out", _CERTIFICATE)
    call("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject)


def start(names: dict[str, str]) -> None:
    """Any name under .test leads to the decoy internet, unless `names` gives it another address."""
    for address in (INTERNET, LAN):
        call(*network.ENTER, "ip", "address", "replace", f"{address}/32", "dev", "lo")
    _fill_site()
    web, records = f"TCP:{INTERNET}:{WEB_PORT}", {"test": INTERNET, **names}
    dns = ["dnsmasq", "--no-daemon", "--conf-file=", "--no-resolv", "--no-hosts", "--log-queries", "--local=/test/"]
    dns += ["--bind-interfaces", f"--listen-address={ROUTER}", *(f"--address=/{k}/{v}" for k, v in records.items())]
    commands: dict[str, tuple[int, list[str]]] = {
        "web": (WEB_PORT, [sys.executable, "-m", "http.server", "--directory", str(_SITE), str(WEB_PORT)]),
        "http": (80, ["socat", f"TCP-LISTEN:80,bind={INTERNET},fork,reuseaddr", web]),
        "https": (
            443,
            ["socat", f"OPENSSL-LISTEN:443,bind={INTERNET},fork,reuseaddr,verify=0,cert={_CERTIFICATE}", web],
        ),
        "udp": (UDP_PORT, ["socat", f"UDP-RECVFROM:{UDP_PORT},bind={INTERNET},fork", "PIPE"]),
        "dns": (53, dns),
    }
    for name, (port, command) in commands.items():
        listening = (
            f"ss -Hlntu src {ROUTER if name == 'dns' else '*' if name == 'web' else INTERNET}:{port} | grep -q ."
        )
        daemon = Daemon(f"decoy-{name}", command, lambda test=listening: succeeds(*network.ENTER, "sh", "-c", test))  # type: ignore[misc]
        daemon.stop()
        daemon.start()
