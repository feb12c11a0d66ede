"""The server. It picks the API by the end of a path, since each provider has a start of its own."""

import json
import subprocess
from collections.abc import Callable
from urllib.parse import parse_qsl, urlsplit

from lab import web
from lab.model import anthropic, chatgpt, copilot, gemini, ollama, openai, tunnel
from lab.model.script import Json
from lab.model.wire import Request, Response, document
from lab.settings import MODEL_PORT

Route = tuple[Callable[[Request], Response], Callable[[int, str], Response]]
ROUTES: dict[tuple[str, str], Route] = {
    ("POST", "/v1/chat/completions"): (openai.completions, openai.error),
    ("POST", "/responses"): (openai.responses, openai.error),
    ("POST", "/v1/embeddings"): (openai.embeddings, openai.error),
    ("POST", "/v1/messages"): (anthropic.messages, anthropic.error),
    ("POST", ":streamGenerateContent"): (gemini.generate, gemini.error),
    ("POST", "/api/chat"): (ollama.chat, ollama.error),
    ("POST", "/api/show"): (ollama.show, ollama.error),
    ("GET", "/api/tags"): (ollama.tags, ollama.error),
    ("GET", "/copilot_internal/user"): (copilot.user, copilot.error),
    ("POST", "/deviceauth/usercode"): (chatgpt.user_code, openai.error),
    ("POST", "/deviceauth/token"): (chatgpt.approval, openai.error),
    ("POST", "/oauth/token"): (chatgpt.tokens, openai.error),
}
SEEN: list[Json] = []


def respond(method: str, path: str, headers: dict[str, str], content: bytes) -> Response:
    routes = (route for (verb, end), route in ROUTES.items() if verb == method and path.endswith(end))
    serve, error = next(routes, (lambda _request: openai.error(404, "Unknown URL"), openai.error))
    seen: Json = {"host": headers.get("host"), "path": path, "key": Request(headers, {}).key}
    SEEN.append(seen)
    try:
        if headers.get("content-encoding") == "zstd":  # as ChatGPT is sent it
            content = subprocess.run(["zstd", "--decompress"], input=content, capture_output=True, check=False).stdout
        is_form = "urlencoded" in headers.get("content-type", "")
        body = dict(parse_qsl(content.decode())) if is_form else json.loads(content or b"{}")
        seen["model"] = body.get("model")
        if serve is openai.embeddings:
            seen["embedded"] = openai.embedded_texts(body)
        response = serve(Request(headers, body))
        seen["tokens"] = response.tokens
        return response
    except (ValueError, KeyError, TypeError, AttributeError) as fault:
        return error(400, f"Malformed request: {fault!r}")


class Handler(web.Handler):
    def do_POST(self) -> None:
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path == "/lab/requests":
            response = document({"requests": SEEN})
        else:
            headers = {name.lower(): value for name, value in self.headers.items()}
            response = respond(self.command, urlsplit(self.path).path, headers, content)
            self.log_message("%s", json.dumps(response.text)[:1500])
        body = response.text.encode()
        self.begin(response.status, response.content_type, len(body))
        self.wfile.write(body)

    def do_GET(self) -> None:
        self.do_POST()

    def do_CONNECT(self) -> None:
        self.send_response(200)
        self.end_headers()
        self.close_connection = True
        is_secure = self.path.endswith(":443")
        inner = tunnel.context().wrap_socket(self.connection, server_side=True) if is_secure else self.connection
        with inner:
            Handler(inner, self.client_address, self.server)


if __name__ == "__main__":
    tunnel.context()
    web.serve(Handler, MODEL_PORT)
