"""What the tests learn from the stand-in."""

from lab import hosts
from lab.model.script import Json
from lab.model.tunnel import CERTIFICATE
from lab.settings import MODEL_PORT, ROUTER
from lab.web import post


def requests() -> list[Json]:
    """Each request since the server started, with its host, path, key and model, and a stream's tokens."""
    return list(post(MODEL_PORT, "/lab/requests", {})["requests"])


def embedded() -> list[str]:
    """Each text that was sent for embedding, whether or not its key was accepted."""
    return [text for request in requests() for text in request.get("embedded", [])]


def intercept(host: str) -> dict[str, str]:
    """The environment in which OpenClaw on that host finds this stand-in under the providers' own names."""
    path = "/usr/local/share/lab-model.crt"
    hosts.run(host, f"cat > {path} && chmod 644 {path}", stdin=CERTIFICATE.read_text())
    proxy = {"HTTPS_PROXY": f"http://{ROUTER}:{MODEL_PORT}", "NO_PROXY": f"{ROUTER},127.0.0.1,localhost"}
    return {**proxy, "NODE_EXTRA_CA_CERTS": path}
