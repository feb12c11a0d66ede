"""What the lab's HTTP servers have in common."""

from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

from lab.settings import ROUTER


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


def serve(handler: type[Handler], port: int) -> None:
    _Server((ROUTER, port), handler).serve_forever()
