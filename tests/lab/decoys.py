"""An internet, a LAN and a name server, all inside the lab, for sandboxes to be kept from."""

import json
import sys
import tarfile
import zipfile

from lab import network
from lab.daemon import Daemon
from lab.settings import MIRROR, ROUTER, STATE
from lab.util import call, succeeds, write

INTERNET, LAN = "198.51.100.1", "10.99.0.1"
WEB_PORT, UDP_PORT = 8080, 7777
PACKAGES = "packages.test"
QUERY_LOG = STATE / "decoy-dns.log"
_SITE, _CERTIFICATE = STATE / "decoy", STATE / "decoy-https.pem"
_ARTICLE = (
    '<meta charset="utf-8"><style>p { color: red }</style><script>hidden()</script>'
    '<h1>Otters</h1><p>They sleep in Z\u00fcrich &amp; \u6771\u4eac. <a href="/page.html">More</a></p>'
)


def _pip_package(name: str) -> None:
    """In the index at /simple, with a command that says its name."""
    wheel, info = f"{name}-1.0-py3-none-any.whl", f"{name}-1.0.dist-info"
    files = {
        f"{name}.py": f"def main():\n    print('{name} from pip')\n",
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": f"[console_scripts]\npip-{name} = {name}:main\n",
        f"{info}/RECORD": "",
    }
    with zipfile.ZipFile(_SITE / wheel, "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    write(_SITE / f"simple/{name}/index.html", f'<a href="/{wheel}">{wheel}</a>\n')


def _npm_package(name: str) -> None:
    """In the registry at /npm, with a command that says its name."""
    manifest = {"name": name, "version": "1.0.0", "bin": {f"npm-{name}": "main.js"}}
    write(_SITE / "package/package.json", json.dumps(manifest))
    write(_SITE / "package/main.js", f"#!/usr/bin/env node\nconsole.log('{name} from npm')\n")
    with tarfile.open(_SITE / f"{name}.tgz", "w:gz") as archive:
        archive.add(_SITE / "package", "package")
    release = {**manifest, "dist": {"tarball": f"http://{PACKAGES}/{name}.tgz"}}
    write(_SITE / f"npm/{name}", json.dumps({"dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": release}}))


def _fill_site() -> None:
    write(_SITE / "index.html", "DECOY\n")
    write(_SITE / "page.html", "<title>Page</title><body><script>document.write('drawn by ' + 'a script')</script>")
    write(_SITE / "article.html", _ARTICLE)
    write(_SITE / "away.html", "<body><script>location = 'http://lured.test/'</script>")
    write(_SITE / "framed.html", "<body>framing<img src='http://pictured.test/'><img src='http://127.0.0.1:9223/'>")
    write(_SITE / "repo.git/info/refs", f"{'1' * 40}\trefs/heads/main\n")
    write(_SITE / "repo.git/HEAD", "ref: refs/heads/main\n")
    for name in ("decoy", "baked"):
        _pip_package(name)
        _npm_package(name)
    if not (_SITE / "debian").exists():
        (_SITE / "debian").symlink_to(MIRROR / "debian")
    subject = (
        "-subj",
        "/CN=decoy",
        "-addext",
        "subjectAltName=DNS:allowed.test",
        "-keyout",
        _CERTIFICATE,
        "-out",
        _CERTIFICATE,
    )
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
        started_as = STATE / f"{daemon.name}.command"
        if not started_as.exists() or started_as.read_text() != repr(command):
            daemon.stop()
            write(started_as, repr(command))
        daemon.start()
