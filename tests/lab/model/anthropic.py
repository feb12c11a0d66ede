"""Anthropic's Messages API."""

import json
import uuid
from collections.abc import Iterator

from lab.model.script import Conversation, Json, answer, text_of, tokens_in
from lab.model.wire import KEY_PREFIX, Request, Response, document, halves, named_events

# What `claude setup-token` prints. OpenClaw checks its start and its length.
SETUP_TOKEN = f"sk-ant-oat01-{KEY_PREFIX}-{'0' * 60}"
# MiniMax serves its models through this API too.
_FAMILIES = ("claude-", "MiniMax-")


def error(status: int, message: str, kind: str = "invalid_request_error") -> Response:
    body = {"type": "error", "error": {"type": kind, "message": message}, "request_id": f"req_{uuid.uuid4().hex}"}
    return document(body, status)


def _refusal(request: Request) -> Response | None:
    if not request.key.startswith(KEY_PREFIX) and request.bearer != SETUP_TOKEN:
        return error(401, "Invalid bearer token" if request.bearer else "invalid x-api-key", "authentication_error")
    if "anthropic-version" not in request.headers:
        return error(400, "anthropic-version: header is required")
    for name in ("model", "max_tokens", "messages"):
        if name not in request.body:
            return error(400, f"{name}: Field required")
    if not request.body["model"].startswith(_FAMILIES):
        return error(404, f"model: {request.body['model']}", "not_found_error")
    return None


def _messages(body: Json) -> Iterator[tuple[str, str]]:
    yield "system", text_of(body.get("system"))
    for message in body["messages"]:
        content = message["content"]
        blocks = [] if isinstance(content, str) else content
        yield from (("tool", text_of(block.get("content"))) for block in blocks if block["type"] == "tool_result")
        yield message["role"], text_of(content).strip()


def _block_events(index: int, block: Json) -> Iterator[Json]:
    deltas: list[Json]
    if block["type"] == "text":
        empty: Json = {"text": ""}
        deltas = [{"type": "text_delta", "text": piece} for piece in halves(block["text"])]
    else:
        empty = {"input": {}}
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in halves(json.dumps(block["input"]))]
    yield {"type": "content_block_start", "index": index, "content_block": block | empty}
    yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
    yield {"type": "content_block_stop", "index": index}


def messages(request: Request) -> Response:
    if refusal := _refusal(request):
        return refusal
    body = request.body
    offered = {tool["name"] for tool in body.get("tools") or []}
    said = answer(Conversation(list(_messages(body)), offered), body, request.key)
    blocks: list[Json] = [
        {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": name, "input": arguments}
        for name, arguments in said.calls
    ] or [{"type": "text", "text": said.text}]
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": body["model"]}
    stop = {"stop_reason": "tool_use" if said.calls else "end_turn", "stop_sequence": None}
    read = {"input_tokens": tokens_in(body), "cache_creation_input_tokens": 0, "cache_read_input_tokens": 0}
    written = {"output_tokens": tokens_in(said)}
    if not body.get("stream"):
        return document({**message, "content": blocks, **stop, "usage": read | written})
    start = {**message, "content": [], **dict.fromkeys(stop), "usage": {**read, "output_tokens": 1}}
    return named_events(
        [
            {"type": "message_start", "message": start},
            {"type": "ping"},
            *(event for index, block in enumerate(blocks) for event in _block_events(index, block)),
            {"type": "message_delta", "delta": stop, "usage": written},
            {"type": "message_stop"},
        ],
        tokens_in(body) + tokens_in(said),
    )
