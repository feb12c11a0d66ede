"""What the lab's HTTP servers have in common."""

import json
import ssl
import sys
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from lab import network
from lab.settings import ROUTER
from lab.util import call

_POST = f"""
import http.client, sys
connection = http.client.HTTPConnection({ROUTER!r}, int(sys.argv[1]))
connection.request("POST", sys.argv[2], sys.stdin.buffer.read())
sys.stdout.buffer.write(connection.getresponse().read())
"""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def begin(self, status: int, content_type: str, length: int) -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(length))
        self.end_headers()


class _Server(ThreadingTCPServer):  # not HTTPServer, which looks up its own name
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 256


def serve(handler: type[Handler], port: int, tls: ssl.SSLContext | None = None) -> None:
    server = _Server((ROUTER, port), handler)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    server.serve_forever()


def post(port: int, path: str, body: dict[str, Any]) -> dict[str, Any]:
    """Call a server from outside the lab's namespace."""
    answer: dict[str, Any] = json.loads(
        call(*network.ENTER, sys.executable, "-S", "-c", _POST, str(port), path, stdin=json.dumps(body))
    )
    return answer
