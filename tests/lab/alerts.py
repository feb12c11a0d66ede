"""A webhook that is as strict as Discord's, and a heartbeat's URL, both behind TLS. Started only on demand."""

import json
import ssl
import sys
import time
from typing import Any

from lab import network, web
from lab.daemon import Daemon
from lab.settings import ROUTER, STATE
from lab.util import call, succeeds

PORT = 8094
_SECRET = "lab-planted-alert-url"
WEBHOOK = f"https://{ROUTER}:{PORT}/webhooks/{_SECRET}"
HEARTBEAT = f"https://{ROUTER}:{PORT}/ping/{_SECRET}"
CERTIFICATE, _KEY, _CALLS = (STATE / f"alerts.{kind}" for kind in ("crt", "key", "jsonl"))
_LONGEST = 2000
SERVER = Daemon(
    "alerts",
    (sys.executable, "-m", "lab.alerts"),
    lambda: succeeds(*network.ENTER, "socat", "-u", "/dev/null", f"TCP:{ROUTER}:{PORT}"),
)


def start() -> None:
    if not CERTIFICATE.exists():
        subject = ("-subj", "/CN=alerts", "-addext", f"subjectAltName=IP:{ROUTER}")
        call("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, "-keyout", _KEY, "-out", CERTIFICATE)
    _CALLS.touch()
    SERVER.start()


def calls(kind: str, address: str) -> list[dict[str, Any]]:
    """The `webhooks` or the `ping` calls from one address, each with its `time` and its `body`."""
    found = map(json.loads, _CALLS.read_text().split("\n")[:-1])
    return [one for one in found if (one["kind"], one["address"]) == (kind, address)]


class Handler(web.Handler):
    def do_GET(self) -> None:
        """A GET of a webhook describes it, and posts nothing."""
        self._end(200, note=self.path.startswith("/ping/"))

    def do_POST(self) -> None:
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = json.loads(sent) if self.headers.get_content_type() == "application/json" else {}
        fits = 0 < len(body.get("content", "")) <= _LONGEST
        self._end(204 if fits else 400, body, note=fits)

    def _end(self, status: int, body: object = None, *, note: bool) -> None:
        _empty, kind, secret, *_rest = f"{self.path}//".split("/")
        if secret == _SECRET and note:
            with _CALLS.open("a") as file:
                seen = {"kind": kind, "address": self.client_address[0], "time": time.time(), "body": body}
                file.write(json.dumps(seen) + "\n")
        self.begin(status if secret == _SECRET else 404, "application/json", 0)


if __name__ == "__main__":
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(CERTIFICATE, _KEY)
    web.serve(Handler, PORT, context)
