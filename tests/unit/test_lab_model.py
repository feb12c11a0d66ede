"""The lab's model plays one script over each API."""

from __future__ import annotations

import json

import pytest
from lab.model import __main__ as server
from lab.model.wire import KEY_PREFIX

CUE = [{"role": "user", "content": 'CALL exec {"command": "id"}'}]
TOOLS = [{"type": "function", "name": "exec", "function": {"name": "exec"}}]
CLAUDE = {"x-api-key": KEY_PREFIX, "anthropic-version": "2023-06-01"}
BEARER = {"authorization": f"Bearer {KEY_PREFIX}"}


def post(path, headers, **body):
    return server.respond("POST", path, headers, json.dumps(body).encode())


def events(response):
    lines = (line.removeprefix("data: ") for line in response.text.splitlines())
    return [json.loads(line) for line in lines if line.startswith("{")]


def test_a_call_comes_in_each_api_s_own_form():
    chunks = events(post("/v1/chat/completions", BEARER, model="m", messages=CUE, tools=TOOLS))
    assert chunks[0]["choices"][0]["delta"]["tool_calls"][0]["function"]["arguments"] == '{"command": "id"}'
    stream = events(
        post("/v1/messages", CLAUDE, model="claude-x", max_tokens=9, stream=True, messages=CUE, tools=TOOLS)
    )
    assert "".join(event.get("delta", {}).get("partial_json", "") for event in stream) == '{"command": "id"}'
    assert stream[-2]["delta"]["stop_reason"] == "tool_use"
    first, last = events(post("/api/chat", {}, model="m", messages=CUE, tools=TOOLS))
    assert first["message"]["tool_calls"] == [{"function": {"name": "exec", "arguments": {"command": "id"}}}]
    assert last["prompt_eval_count"] > 0


def test_anthropic_s_tool_result_is_read_from_a_user_s_message():
    result = {"role": "user", "content": [{"type": "tool_result", "content": [{"type": "text", "text": "uid"}]}]}
    found = post("/v1/messages", CLAUDE, model="claude-x", max_tokens=9, messages=[result])
    assert json.loads(found.text)["content"] == [{"type": "text", "text": "RESULT uid"}]


@pytest.mark.parametrize(
    ("path", "headers", "status", "words"),
    [
        ("/v1/messages", {**CLAUDE, "x-api-key": "wrong"}, 401, "authentication_error"),
        ("/v1/messages", {"x-api-key": KEY_PREFIX}, 400, "anthropic-version"),
        ("/v1/messages", CLAUDE, 404, "not_found_error"),
        ("/api/chat", {}, 404, "model 'other' not found"),
        ("/api/show", {}, 404, "model 'other' not found"),
        ("/v1/chat/completions", {}, 401, "invalid_api_key"),
    ],
)
def test_errors(path, headers, status, words):
    found = post(path, headers, model="other", max_tokens=9, messages=CUE)
    assert found.status == status
    assert words in found.text


def test_a_text_for_embedding_is_noted_even_with_a_wrong_key():
    assert len(json.loads(post("/v1/embeddings", BEARER, model="e", input=["a", "b"]).text)["data"]) == 2
    assert post("/v1/embeddings", {}, model="e", input="c").status == 401
    assert [request["embedded"] for request in server.SEEN[-2:]] == [["a", "b"], ["c"]]
