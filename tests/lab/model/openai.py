"""OpenAI's chat completions, responses and embeddings."""

import json
import re
import uuid
import zlib

from lab.model import chatgpt
from lab.model.script import Conversation, Json, answer, text_of, tokens_in
from lab.model.wire import KEY_PREFIX, Request, Response, document, halves, named_events

DIMENSIONS = 64


def error(status: int, message: str, code: str | None = None) -> Response:
    return document({"error": {"message": message, "type": "invalid_request_error", "code": code}}, status)


def _refusal(request: Request) -> Response | None:
    if request.bearer.startswith(KEY_PREFIX) or request.bearer == chatgpt.ACCESS_TOKEN:
        return None
    return error(401, "Incorrect API key provided", "invalid_api_key")


def chat_conversation(body: Json) -> Conversation:
    messages = [(message["role"], text_of(message.get("content"))) for message in body["messages"]]
    return Conversation(messages, {tool["function"]["name"] for tool in body.get("tools") or []})


def completions(request: Request) -> Response:
    if refusal := _refusal(request):
        return refusal
    body = request.body
    said = answer(chat_conversation(body), body, request.key)
    functions = [{"name": name, "arguments": json.dumps(arguments)} for name, arguments in said.calls]
    calls = [
        {"index": index, "id": uuid.uuid4().hex, "type": "function", "function": function}
        for index, function in enumerate(functions)
    ]
    message: Json = {"tool_calls": calls} if calls else {"content": said.text}
    envelope = {"id": uuid.uuid4().hex, "object": "chat.completion.chunk", "created": 0, "model": body["model"]}
    choices: list[Json] = [
        {"index": 0, "delta": {"role": "assistant", **message}, "finish_reason": None},
        {"index": 0, "delta": {}, "finish_reason": "tool_calls" if calls else "stop"},
    ]
    chunks: list[Json] = [{"choices": [choice]} for choice in choices]
    read, written = tokens_in(body), tokens_in(said)
    # A stream has its use only for a client that asks.
    if (body.get("stream_options") or {}).get("include_usage"):
        usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
        chunks.append({"choices": [], "usage": usage})
    events = [*(json.dumps({**envelope, **chunk}) for chunk in chunks), "[DONE]"]
    return Response(200, "text/event-stream", "".join(f"data: {event}\n\n" for event in events), read + written)


def _item(item: Json) -> tuple[str, str]:
    if item.get("type") == "function_call_output":
        return "tool", text_of(item["output"])
    return item.get("role", "assistant"), text_of(item.get("content"))


def responses(request: Request) -> Response:
    if refusal := _refusal(request):
        return refusal
    body = request.body
    messages = [("system", body.get("instructions") or ""), *map(_item, body["input"])]
    offered = {tool.get("name", tool["type"]) for tool in body.get("tools") or []}
    said = answer(Conversation(messages, offered), body, request.key)
    items: list[Json] = [
        {"type": "function_call", "call_id": uuid.uuid4().hex, "name": name, "arguments": json.dumps(arguments)}
        for name, arguments in said.calls
    ] or [{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": said.text}]}]
    response = {"id": f"resp_{uuid.uuid4().hex}", "object": "response", "model": body["model"]}
    events: list[Json] = [{"type": "response.created", "response": {**response, "status": "in_progress"}}]
    for index, item in enumerate(items):
        item |= {"id": f"{'fc' if said.calls else 'msg'}_{uuid.uuid4().hex}", "status": "completed"}
        at = {"output_index": index, "item_id": item["id"]}
        empty: Json = {"arguments": ""} if said.calls else {"content": []}
        events.append({"type": "response.output_item.added", **at, "item": {**item, **empty, "status": "in_progress"}})
        if not said.calls:
            at["content_index"] = 0
            events.append({"type": "response.content_part.added", **at, "part": {"type": "output_text", "text": ""}})
        kind = "function_call_arguments" if said.calls else "output_text"
        pieces = halves(item.get("arguments", said.text))
        events += [{"type": f"response.{kind}.delta", **at, "delta": piece} for piece in pieces]
        events.append({"type": "response.output_item.done", **at, "item": item})
    read, written = tokens_in(body), tokens_in(said)
    usage = {"input_tokens": read, "output_tokens": written, "total_tokens": read + written}
    done = {**response, "status": "completed", "output": items, "usage": usage}
    return named_events([*events, {"type": "response.completed", "response": done}], read + written)


def _vector(text: str) -> list[float]:
    """Texts that share words are close."""
    counts = [0.0] * DIMENSIONS
    for word in re.findall(r"\w+", text.lower()) or [""]:
        counts[zlib.crc32(word.encode()) % DIMENSIONS] += 1
    length = sum(count * count for count in counts) ** 0.5
    return [count / length for count in counts]


def embedded_texts(body: Json) -> list[str]:
    return [body["input"]] if isinstance(body["input"], str) else list(body["input"])


def embeddings(request: Request) -> Response:
    if refusal := _refusal(request):
        return refusal
    texts = embedded_texts(request.body)
    data = [{"object": "embedding", "index": index, "embedding": _vector(text)} for index, text in enumerate(texts)]
    usage = dict.fromkeys(("prompt_tokens", "total_tokens"), tokens_in(texts))
    return document({"object": "list", "data": data, "model": request.body["model"], "usage": usage})
