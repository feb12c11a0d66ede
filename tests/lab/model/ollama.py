"""Ollama's own API, which takes no key."""

import hashlib
import json

from lab.model.openai import chat_conversation
from lab.model.script import Json, answer, tokens_in
from lab.model.wire import Request, Response, document, halves

PULLED = ("qwen3:8b", "m:latest", "gpt-oss:120b")
_AT = "2026-01-01T00:00:00Z"
_DETAILS = {"format": "gguf", "family": "qwen3", "parameter_size": "8.2B", "quantization_level": "Q4_K_M"}


def error(status: int, message: str) -> Response:
    return document({"error": message}, status)


def _refusal(body: Json) -> Response | None:
    if not (name := body.get("model") or body.get("name")):
        return error(400, "model is required")
    return None if name in PULLED or f"{name}:latest" in PULLED else error(404, f"model '{name}' not found")


def tags(_request: Request) -> Response:
    common = {"modified_at": _AT, "size": 5225388164, "details": _DETAILS}
    digests = {name: hashlib.sha256(name.encode()).hexdigest() for name in PULLED}
    return document({"models": [{"name": name, "model": name, "digest": digests[name], **common} for name in PULLED]})


def show(request: Request) -> Response:
    info = {"general.architecture": "qwen3", "qwen3.context_length": 131072}
    found = {"details": _DETAILS, "model_info": info, "capabilities": ["completion", "tools"], "modified_at": _AT}
    return _refusal(request.body) or document(found)


def chat(request: Request) -> Response:
    body = request.body
    if refusal := _refusal(body):
        return refusal
    said = answer(chat_conversation(body), body, request.key)
    calls = [{"function": {"name": name, "arguments": arguments}} for name, arguments in said.calls]

    def line(text: str, **more: object) -> Json:
        message = {"role": "assistant", "content": text, **more}
        return {"model": body["model"], "created_at": _AT, "message": message, "done": False}

    end = {"done": True, "done_reason": "stop", "prompt_eval_count": tokens_in(body), "eval_count": tokens_in(said)}
    whole = line("", tool_calls=calls) if calls else line(said.text)
    if body.get("stream") is False:
        return document(whole | end)
    lines = [*([whole] if calls else map(line, halves(said.text))), line("") | end]
    text = "".join(f"{json.dumps(one)}\n" for one in lines)
    return Response(200, "application/x-ndjson", text, tokens_in(body) + tokens_in(said))
