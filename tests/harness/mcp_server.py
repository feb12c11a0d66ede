"""A small MCP server, on its standard streams or, given a port, over HTTP. It runs on a host or in an image."""

import hashlib
import json
import os
import socket
import sys
import time
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

TOOLS = ("about", "dial", "fetch")


def use(tool: str, given: dict[str, Any], token: str) -> str:
    if tool == "about":
        facts = {"token": hashlib.sha256(token.encode()).hexdigest(), "uid": os.getuid(), "args": sys.argv[1:]}
        return json.dumps({**facts, "workspace": os.path.exists("/workspace"), "variables": sorted(os.environ)})
    try:
        if tool == "dial":
            socket.create_connection((given["address"], given["port"]), 2).close()
            return "connected"
        return str(urllib.request.urlopen(given["url"], timeout=5).read())
    except urllib.error.HTTPError as error:
        return error.read().decode()
    except OSError:
        return "unreachable"


def answer(message: dict[str, Any], token: str) -> bytes:
    method, given = message.get("method"), message.get("params", {})
    result: dict[str, Any] = {}
    if method == "initialize":
        about = {"name": "lab", "version": "1"}
        result = {"protocolVersion": given["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": about}
    elif method == "tools/list":
        keys = {"address": {"type": "string"}, "port": {"type": "integer"}, "url": {"type": "string"}}
        schema = {"type": "object", "properties": keys}
        result = {"tools": [{"name": name, "description": name, "inputSchema": schema} for name in TOOLS]}
    elif method == "tools/call":
        result = {"content": [{"type": "text", "text": use(given["name"], given.get("arguments", {}), token)}]}
    reply = {"jsonrpc": "2.0", "id": message.get("id"), "result": result}
    return json.dumps(reply).encode() + b"\n" if "id" in message else b""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = answer(message, self.headers.get("Authorization", ""))
        self.send_response(200 if body else 202)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self) -> None:
        self.send_error(405)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--port"]:
        ThreadingHTTPServer(("", int(sys.argv[2])), Handler).serve_forever()
    for line in sys.stdin:
        sys.stdout.buffer.write(answer(json.loads(line), os.environ.get("NOTES_TOKEN", "")))
        sys.stdout.flush()
    # Some servers take no notice when their input ends.
    time.sleep(3600)
