"""The real Headscale, with its own relay. Only the scenario that needs it builds and starts it."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lab import golang, hosts, network
from lab.cache import once
from lab.daemon import Daemon
from lab.settings import CACHE, ROUTER, STATE
from lab.util import call, succeeds, write

MODULE = "github.com/juanfont/headscale@v0.29.2"
_LISTEN = f"{ROUTER}:9912"
URL = f"https://{_LISTEN}"
RELAY = "headscale"
# Not among the lab's other programs, whose dates are in the key of each cached host.
_PROGRAM = CACHE / "headscale/headscale"
_HOME = STATE / "headscale"
_CONFIG, _CERTIFICATE, _KEY = (_HOME / name for name in ("config.json", "tls.crt", "tls.key"))
_COMMAND = (_PROGRAM, "--config", _CONFIG)
_SERVER = Daemon("headscale", (*_COMMAND, "serve"), lambda: succeeds(*network.ENTER, *_COMMAND, "health"))


def start(resolvers: Sequence[str] = ()) -> None:
    """Or start again with other name servers for the tailnet. It keeps its users, nodes and policy."""
    once("headscale", lambda: golang.build_program(MODULE, "cmd/headscale", _PROGRAM), MODULE)
    _SERVER.stop()
    write(_CONFIG, json.dumps(_config(resolvers)))
    if not _CERTIFICATE.exists():
        subject = ("-subj", "/CN=lab", "-addext", f"subjectAltName=IP:{ROUTER}")
        call(
            "openssl", "req", "-x509", "-newkey", "rsa:2048", "-noenc", *subject, "-keyout", _KEY, "-out", _CERTIFICATE
        )
    _SERVER.start()


def be_trusted_by(host: str) -> None:
    """A relay needs TLS. ca-certificates takes the file in when it is installed."""
    install = "install -D -m 644 /dev/stdin /usr/local/share/ca-certificates/headscale.crt"
    update = "if command -v update-ca-certificates; then update-ca-certificates; fi"
    hosts.run(host, f"{install}; {update}", stdin=_CERTIFICATE.read_text())


def run(*arguments: str | Path) -> str:
    return call(*network.ENTER, *_COMMAND, *arguments)


def new_key(*options: str) -> str:
    return run("preauthkeys", "create", "--expiration", "24h", *options).strip()


def _config(resolvers: Sequence[str]) -> dict[str, Any]:
    relay = {
        "enabled": True,
        "region_id": 999,
        "region_code": RELAY,
        "region_name": RELAY,
        "stun_listen_addr": f"{ROUTER}:3479",
        "private_key_path": str(_HOME / "derp.key"),
        "automatically_add_embedded_derp_region": True,
        "ipv4": ROUTER,
    }
    return {
        "server_url": URL,
        "listen_addr": _LISTEN,
        "metrics_listen_addr": "",
        "grpc_listen_addr": "127.0.0.1:50443",
        "unix_socket": str(_HOME / "socket"),
        "tls_cert_path": str(_CERTIFICATE),
        "tls_key_path": str(_KEY),
        "noise": {"private_key_path": str(_HOME / "noise.key")},
        "prefixes": {"v4": "100.64.0.0/10", "v6": "fd7a:115c:a1e0::/48"},
        "database": {"type": "sqlite", "sqlite": {"path": str(_HOME / "db.sqlite")}},
        "policy": {"mode": "database"},
        "dns": {
            "magic_dns": True,
            "base_domain": "lab.test",
            "override_local_dns": bool(resolvers),
            "nameservers": {"global": list(resolvers)},
        },
        # These three would call out.
        "derp": {"server": relay, "urls": [], "auto_update_enabled": False},
        "disable_check_updates": True,
        "logtail": {"enabled": False},
    }
