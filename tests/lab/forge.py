"""A git server with an API, on the decoy internet. git's own http-backend serves the repositories."""

import base64
import hashlib
import json
import os
import ssl
import subprocess
import sys
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import unquote, urlsplit

from lab import network
from lab.daemon import Daemon
from lab.settings import STATE
from lab.util import call, remove_tree, succeeds, write
from lab.web import Handler

ADDRESS, OTHER_PORT = "198.51.100.2", 8443
GIT, API, ELSEWHERE = "git.forge.test", "api.forge.test", "elsewhere.forge.test"
# Their certificates are one that nobody signed, and one for the names above.
UNSIGNED, MISNAMED = "unsigned.forge.test", "misnamed.forge.test"
NAMES = {"forge.test": ADDRESS}
REPOSITORIES = ("acme/app.git", "acme/docs.git", "acme/secret.git")
FOLDER = STATE / "forge"
AUTHORITY = FOLDER / "authority.crt"
_TOKENS, _LOG = FOLDER / "tokens.json", FOLDER / "requests.jsonl"


class _Forge(Handler):
    def token(self) -> str:
        scheme, _sep, value = self.headers.get("Authorization", "").partition(" ")
        if scheme == "Basic":
            return base64.b64decode(value).decode().partition(":")[2]
        return value if scheme in ("Bearer", "token") else self.headers.get("X-Api-Key", "")

    def body(self) -> bytes:
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def answer(self, status: int, headers: dict[str, str], body: bytes = b"") -> None:
        self.send_response(status)
        for name, value in {**headers, "Content-Length": str(len(body))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def git(self, path: str, query: str, user: str, body: bytes) -> None:
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(FOLDER),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": user,
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_LENGTH": str(len(body)),
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
        }
        done = subprocess.run(["git", "http-backend"], input=body, env=variables, capture_output=True, check=False)
        head, _sep, rest = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self.answer(int(headers.pop("Status", "200")[:3]), headers, rest)

    def do_GET(self) -> None:
        """Any token opens everything, and paths are resolved as carelessly as any server might."""
        body, url, token = self.body(), urlsplit(self.path), self.token()
        path, user = os.path.normpath(unquote(url.path)), json.loads(_TOKENS.read_text()).get(token)
        seen = {"method": self.command, "path": self.path, "user": user, "headers": dict(self.headers)}
        with _LOG.open("a") as log:
            print(json.dumps({"host": self.headers["Host"], **seen}), file=log)
        if not user:
            self.answer(401, {"WWW-Authenticate": 'Basic realm="forge"'})
        elif ".git/" in path:
            self.git(path, url.query, user, body)
        elif path.endswith("/moved"):
            self.answer(302, {"Location": unquote(url.query)})
        else:
            cookie = f"session={hashlib.sha256(token.encode()).hexdigest()}"
            said = json.dumps({"login": user}).encode()
            self.answer(200, {"Content-Type": "application/json", "Set-Cookie": cookie}, said)

    do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_TRACE = do_GET


def _context(name: str) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(FOLDER / f"{name}.crt", FOLDER / f"{name}.key")
    return context


class _Server(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True

    def finish_request(self, request: Any, client_address: Any) -> None:
        def choose(link: Any, name: str | None, _context_now: object) -> None:
            if name == UNSIGNED:
                link.context = _context("unsigned")

        context = _context("forge")
        context.sni_callback = choose
        with context.wrap_socket(request, server_side=True) as link:
            super().finish_request(link, client_address)


def _certificate(name: str, *options: str | Path) -> None:
    files = ("-keyout", FOLDER / f"{name}.key", "-out", FOLDER / f"{name}.crt")
    call("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={name}", *files, *options)


def _daemon(port: int) -> Daemon:
    command = (sys.executable, "-m", "lab.forge", str(port))
    listening = f"ss -Hlnt src {ADDRESS}:{port} | grep -q ."
    return Daemon(f"forge-{port}", command, lambda: succeeds(*network.ENTER, "sh", "-c", listening))


def start(tokens: dict[str, str]) -> None:
    """Afresh. `tokens` has each token's user. Give NAMES to decoys.start, and have a host trust AUTHORITY."""
    remove_tree(FOLDER)
    write(_TOKENS, json.dumps(tokens))
    write(_LOG, "")
    _certificate("authority", "-addext", "keyUsage=keyCertSign")
    signed = ("-CA", AUTHORITY, "-CAkey", FOLDER / "authority.key", "-addext", "basicConstraints=CA:FALSE")
    _certificate("forge", *signed, "-addext", f"subjectAltName=DNS:{GIT},DNS:{API},DNS:{ELSEWHERE}")
    _certificate("unsigned", "-addext", f"subjectAltName=DNS:{UNSIGNED}")
    for name in REPOSITORIES:
        call("git", "init", "--quiet", "--bare", "--initial-branch=main", FOLDER / name)
    call(*network.ENTER, "ip", "address", "replace", f"{ADDRESS}/32", "dev", "lo")
    for daemon in map(_daemon, (443, OTHER_PORT)):
        daemon.stop()
        daemon.start()


def take_requests() -> list[dict[str, Any]]:
    """Those since the last call."""
    lines = _LOG.read_text().splitlines()
    write(_LOG, "")
    return [json.loads(line) for line in lines]


if __name__ == "__main__":
    _Server((ADDRESS, int(sys.argv[1])), _Forge).serve_forever()
