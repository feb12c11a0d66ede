"""The broker's parser and routes, in front of a Docker that notes what reaches it."""

import io
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingUnixStreamServer

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._broker import engine, server, wire
from ansible_collections.clawfleet.sandbox.plugins.module_utils._broker.names import LABEL
from ansible_collections.clawfleet.sandbox.plugins.module_utils._broker.wire import RefusalError, read_request
from hypothesis import given
from hypothesis import strategies as st

COMMAND = "e" * 64
BODY = {"Image": "ours:1", "HostConfig": {"NetworkMode": "none"}}
SCOUT = {"agent": "scout", "browser": False, "shared": False, "mounts": [], "body": BODY}


def text_of(line, body=None, rest=b""):
    data = b"" if body is None else json.dumps(body).encode()
    return f"{line} HTTP/1.1\r\nHost: docker\r\nContent-Length: {len(data)}\r\n\r\n".encode() + data + rest


VALID = text_of("POST /v1.45/containers/create?name=a%2Db", {"Env": ["A=é"]}, b"typed")


def parsed(text, piece=2**30):
    stream = io.BytesIO(text)
    return read_request(lambda size: stream.read(min(size, piece)))


def test_a_request_is_read_whole():
    assert parsed(VALID) == wire.Request(
        "POST", "/v1.45", "/containers/create", {"name": "a-b"}, {"Env": ["A=é"]}, b"typed"
    )


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (b"GET /" + b"a" * wire.MAX_HEAD, 431),
        (b"POST / HTTP/1.1\r\nContent-Length: %d\r\n\r\n" % (wire.MAX_BODY + 1), 413),
        (b"POST / HTTP/1.1\r\nContent-Length: 0\r\ncontent-length: 2\r\n\r\n{}", 413),
        (b"POST / HTTP/1.1\r\nContent-Length: -1\r\n\r\n", 400),
        (b"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n", 400),
        (b"POST / HTTP/1.1\r\nContent-Length : 2\r\n\r\n{}", 400),
        (b"POST / HTTP/1.1\r\nContent-Length: 9\r\n\r\n{}", 400),
        (b"POST / HTTP/1.1\r\nContent-Length: 100000\r\n\r\n" + b"[" * 100000, 400),
        (text_of("POST /", []), 400),
        (text_of("GET http://docker/"), 400),
    ],
    ids=lambda value: str(value)[:60],
)
def test_a_malformed_or_large_request_is_refused(text, status):
    with pytest.raises(RefusalError) as refusal:
        parsed(text)
    assert refusal.value.status == status


def test_a_request_that_does_not_arrive_is_given_up():
    ours, theirs = socket.socketpair()
    with ours, theirs, pytest.raises(RefusalError, match="took over"):
        read_request(wire.in_time(ours, 0.01))


@given(st.lists(st.tuples(st.integers(0, len(VALID)), st.integers(0, 9), st.binary(max_size=9))), st.integers(1, 200))
def test_any_damage_gives_a_request_or_a_refusal_however_it_arrives(edits, piece):
    text = bytearray(VALID)
    for start, length, new in edits:
        text[start : start + length] = new

    def outcome(piece):
        try:
            found = parsed(bytes(text), piece)
        except RefusalError as refusal:
            return refusal.status
        return found.method, found.path, found.query, json.dumps(found.body)

    assert outcome(piece) == outcome(2**30)


class Docker(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_any(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.command, self.path, json.loads(body or "null")))
        name = self.path.split("/")[-2]
        labels = {"openclaw.sessionKey": f"agent:{name}:x", **({} if name == "foreign" else {LABEL: "{}"})}
        status, answer = 200, {"Id": name, "Config": {"Labels": labels}, "Mounts": []}
        if self.path.endswith("/exec"):
            status, answer = 201, {"Id": COMMAND}
        elif self.path.endswith("/start"):
            status, answer = 409, {"message": "paused"}
        text = json.dumps(answer).encode()
        self.wfile.write(b"HTTP/1.1 %d -\r\nContent-Length: %d\r\n\r\n%s" % (status, len(text), text))

    do_GET = do_POST = do_DELETE = do_any


@pytest.fixture
def ask(tmp_path, monkeypatch):
    docker = ThreadingUnixStreamServer(f"{tmp_path}/s", Docker)
    docker.seen, docker.daemon_threads = [], True
    threading.Thread(target=docker.serve_forever, args=(0.01,), daemon=True).start()
    (tmp_path / "description").write_text(json.dumps({"sandboxes": [SCOUT]}))
    monkeypatch.setattr(engine, "ENGINE", f"{tmp_path}/s")
    monkeypatch.setattr(server, "DESCRIPTION", f"{tmp_path}/description")

    def ask(*words):
        """The status, the answer, and what reached Docker."""
        docker.seen.clear()
        ours, theirs = socket.socketpair()
        with theirs:
            theirs.sendall(text_of(*words))
            theirs.shutdown(socket.SHUT_WR)
            server.serve(ours, threading.Semaphore())
            head, _gap, body = theirs.recv(2**16).partition(b"\r\n\r\n")
        return int(head.split()[1]), json.loads(body), list(docker.seen)

    yield ask
    docker.shutdown()
    docker.server_close()


@pytest.mark.parametrize(
    "line",
    [
        *("POST /containers/foreign/exec", "POST /containers/foreign/start", "DELETE /containers/foreign"),
        *("POST /containers/revoked/exec", "POST /containers/revoked/start", "GET /containers/scout/archive"),
        *("GET /containers/scout%2F..%2F..%2Finfo%3F/json", f"POST /exec/{COMMAND}/start", "POST /images/create"),
        *("GET /images/theirs/json", "GET /networks/bridge", "GET /containers/json?filters=1"),
    ],
)
def test_only_a_look_reaches_docker_for_a_refused_request(ask, line):
    status, _answer, seen = ask(line)
    assert 400 <= status < 500
    assert all(method == "GET" and path.startswith("/containers/") for method, path, _body in seen)


def test_a_revoked_agents_sandbox_can_still_be_removed(ask):
    assert ask("DELETE /containers/revoked?force=1&v=1&link=1")[2][-1] == (
        "DELETE",
        "/containers/revoked?force=1",
        None,
    )


def test_a_list_has_only_the_brokers_containers(ask):
    assert LABEL in ask("GET /containers/json?all=1")[2][0][1]


def test_a_command_that_does_not_start_leaves_no_open_line_to_docker(ask):
    ticket = ask("POST /containers/scout/exec", {"Cmd": ["id"]})[1]["Id"]
    smuggled = text_of("POST /containers/create", {"HostConfig": {"Privileged": True}})
    status, _answer, seen = ask(f"POST /exec/{ticket}/start", {"Detach": True}, smuggled)
    assert (status, seen) == (409, [("POST", f"/exec/{COMMAND}/start", {"Detach": False, "Tty": False})])


def test_a_refusal_is_one_line_of_the_log(ask, capsys):
    ask("POST /build%0Arefused%1B?name=x")
    assert capsys.readouterr().err == "refused POST /build\\nrefused\\x1b x: OpenClaw's sandboxes do not need that\n"
