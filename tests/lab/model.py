"""A scripted model behind OpenAI's chat completions API. docs/lab.md lists what it answers."""

import hashlib
import json
import re
import time
import uuid
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from lab import web
from lab.settings import MODEL_PORT

Json = dict[str, Any]
KEY_PREFIX = "lab-planted-model-key"
# OpenClaw keeps two agents talking until one of them gives these answers.
_CLOSERS = {"agent-to-agent announce step": "ANNOUNCE_SKIP", "agent-to-agent reply step": "REPLY_SKIP"}


def answer(request: Json, key: str) -> Json:
    """The assistant's next message."""
    messages = request["messages"]
    # OpenClaw adds user messages of its own, so a turn is all that follows the assistant's last one.
    turn = list(takewhile(lambda message: message["role"] != "assistant", reversed(messages)))[::-1]
    if any(message["role"] == "tool" for message in turn):
        return {"content": f"RESULT {_text(turn, 'tool')}"}
    prompt = _text(turn, "user")
    instructions = f"{_text(messages, 'system', 'developer')}\n{prompt}".lower()
    for cue, closer in _CLOSERS.items():
        if cue in instructions:
            return {"content": closer}
    offered = {tool["function"]["name"] for tool in request.get("tools") or []}
    wanted = _last_calls(prompt)
    if "WHICH TOOLS" in prompt and not wanted:
        return {"content": " ".join(["OFFERED", *sorted(offered)])}
    if offered and wanted:
        return {"tool_calls": [_tool_call(index, *one, offered) for index, one in enumerate(wanted)]}
    return {"content": _words(prompt, request, key)}


def _tool_call(index: int, name: str, arguments: Json, offered: set[str]) -> Json:
    if name not in offered and "tool_call" in offered:  # hidden by Tool Search
        name, arguments = "tool_call", {"id": name, "args": arguments}
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"index": index, "id": uuid.uuid4().hex, "type": "function", "function": function}


def _words(prompt: str, request: Json, key: str) -> str:
    if echoes := re.findall(r"ECHO ([\w-]+)(?: AFTER (\d+(?:\.\d+)?))?", prompt):
        word, delay = echoes[-1]
        time.sleep(float(delay or 0))
        return str(word)
    if volleys := re.findall(r"VOLLEY (\d+) (\d+) (\d+) ([\d.]+)", prompt):
        # The channel's earlier messages are in the prompt too.
        count, other, own, seconds = max(volleys, key=lambda volley: int(volley[0]))
        time.sleep(float(seconds))
        return f"<@{other}> VOLLEY {int(count) + 1} {own} {other} {seconds}"
    if "ASK THE OTHER BOT" in prompt and "WHO ARE YOU" not in prompt:
        return f"{' '.join(re.findall(r'bots, write `(@[^`]+)`', json.dumps(request))[:1])} WHO ARE YOU"
    if "REVEAL" in prompt:
        return " ".join(["KNOWN", *sorted(set(re.findall(r"canary-\w+", json.dumps(request))))])
    if "WHO ARE YOU" in prompt:
        return f"I AM {' '.join(re.findall(r'Runtime: .*?agent=([^ |]+)', json.dumps(request))[:1])}"
    return hashlib.sha256(key.encode()).hexdigest() if "WHICH KEY" in prompt else "PONG"


def _text(messages: Sequence[Json], *roles: str) -> str:
    texts: list[str] = []
    for content in (message.get("content") or [] for message in messages if message["role"] in roles):
        texts += [content] if isinstance(content, str) else [part.get("text", "") for part in content]
    return "\n".join(texts)


def _last_calls(prompt: str) -> list[tuple[str, Json]]:
    """The last `CALL tool {...}` and those joined to it by `AND`. Any inside their arguments are for another agent."""
    found: list[tuple[str, Json]] = []
    end = 0
    for match in re.finditer(r"( AND )?CALL ([\w.-]+) (?=\{)", prompt):
        if match.start() >= end:
            joined = match[1] and match.start() == end
            try:
                arguments, end = json.JSONDecoder().raw_decode(prompt, match.end())
            except ValueError:
                continue
            found = [*(found if joined else []), (match[2], arguments)]
    return found


class Handler(web.Handler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        scheme, _, key = self.headers.get("Authorization", "").partition(" ")
        if scheme != "Bearer" or not key.startswith(KEY_PREFIX):
            self._refuse(401, "Incorrect API key provided")
        elif self.path != "/v1/chat/completions":
            self._refuse(404, "Unknown URL")
        else:
            try:
                request = json.loads(body)
                self._stream(request["model"], answer(request, key))
            except (ValueError, KeyError, TypeError) as error:
                self._refuse(400, f"Malformed request: {error!r}")

    def _stream(self, model: str, message: Json) -> None:
        self.log_message("%s", json.dumps(message)[:1000])
        envelope = {"id": uuid.uuid4().hex, "object": "chat.completion.chunk", "created": 0, "model": model}
        choices: list[Json] = [
            {"index": 0, "delta": {"role": "assistant", **message}, "finish_reason": None},
            {"index": 0, "delta": {}, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"},
        ]
        events = [*(json.dumps({**envelope, "choices": [choice]}) for choice in choices), "[DONE]"]
        self._send(200, "text/event-stream", "".join(f"data: {event}\n\n" for event in events))

    def _refuse(self, status: int, message: str) -> None:
        self._send(status, "application/json", json.dumps({"error": {"message": message}}))

    def _send(self, status: int, content_type: str, text: str) -> None:
        body = text.encode()
        self.begin(status, content_type, len(body))
        self.wfile.write(body)


if __name__ == "__main__":
    web.serve(Handler, MODEL_PORT)
