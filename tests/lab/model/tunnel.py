"""The server is also an HTTPS proxy that answers for the providers' own names, and passes nothing on."""

import functools
import ssl

from lab.settings import STATE
from lab.util import call

CERTIFICATE, _KEY = STATE / "model.crt", STATE / "model.key"
HOSTS = (
    *("api.anthropic.com", "api.openai.com", "auth.openai.com", "chatgpt.com", "generativelanguage.googleapis.com"),
    *("openrouter.ai", "api.x.ai", "api.together.xyz", "router.huggingface.co", "integrate.api.nvidia.com"),
    *("api.minimax.io", "opencode.ai", "api.github.com", "api.individual.githubcopilot.com"),
)


@functools.cache
def context() -> ssl.SSLContext:
    if not CERTIFICATE.exists():
        names = ",".join(f"DNS:{host}" for host in HOSTS)
        request = ("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-days", "365", "-subj", "/CN=lab")
        call(*request, "-addext", f"subjectAltName={names}", "-keyout", _KEY, "-out", CERTIFICATE)
    found = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    found.load_cert_chain(CERTIFICATE, _KEY)
    return found
