"""The call by which OpenClaw learns where a GitHub token may use Copilot."""

from lab.model.wire import KEY_PREFIX, Request, Response, document


def error(status: int, message: str) -> Response:
    return document({"message": message, "status": str(status)}, status)


def user(request: Request) -> Response:
    if not request.headers.get("authorization", "").partition(" ")[2].startswith(KEY_PREFIX):
        return error(401, "Bad credentials")
    return document({"endpoints": {"api": "https://api.individual.githubcopilot.com"}})
