"""As much of Google's Gemini API as an answer in words takes."""

import json

from lab.model.script import Conversation, answer, text_of
from lab.model.wire import KEY_PREFIX, Request, Response, document


def error(status: int, message: str) -> Response:
    return document({"error": {"code": status, "message": message, "status": "INVALID_ARGUMENT"}}, status)


def generate(request: Request) -> Response:
    if not request.key.startswith(KEY_PREFIX):
        return error(400, "API key not valid. Please pass a valid API key.")
    contents = request.body["contents"]
    messages = [("assistant" if one["role"] == "model" else "user", text_of(one["parts"])) for one in contents]
    said = answer(Conversation(messages, set()), request.body, request.key)
    candidate = {"content": {"role": "model", "parts": [{"text": said.text}]}, "finishReason": "STOP"}
    return Response(200, "text/event-stream", f"data: {json.dumps({'candidates': [candidate]})}\n\n")
