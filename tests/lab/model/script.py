"""What the model answers, whichever API carries the conversation. docs/lab.md lists the cues."""

import hashlib
import json
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

Json = dict[str, Any]
Call = tuple[str, Json]
# OpenClaw keeps two agents talking until one of them gives these answers.
_CLOSERS = {"agent-to-agent announce step": "ANNOUNCE_SKIP", "agent-to-agent reply step": "REPLY_SKIP"}


@dataclass(frozen=True)
class Conversation:
    # Each has a role, which is system, developer, user, assistant or tool, and a text.
    messages: list[tuple[str, str]]
    offered: set[str]


@dataclass(frozen=True)
class Answer:
    text: str = ""
    calls: list[Call] = field(default_factory=list)


def text_of(content: str | list[Json] | None) -> str:
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content or [])


def tokens_in(value: object) -> int:
    return len(repr(value)) // 4 + 1


def answer(conversation: Conversation, request: Json, key: str) -> Answer:
    messages, offered = conversation.messages, conversation.offered
    # OpenClaw adds user messages of its own, so a turn is all that follows the assistant's last one.
    turn = list(takewhile(lambda message: message[0] != "assistant", reversed(messages)))[::-1]
    if any(role == "tool" for role, _said in turn):
        if again := _endless_calls(messages):
            return Answer(calls=[_tool_call(*one, offered) for one in again])
        return Answer(f"RESULT {_text(turn, 'tool')}")
    prompt = _text(turn, "user")
    instructions = f"{_text(messages, 'system', 'developer')}\n{prompt}".lower()
    for cue, closer in _CLOSERS.items():
        if cue in instructions:
            return Answer(closer)
    wanted = _last_calls(prompt)
    if "WHICH TOOLS" in prompt and not wanted:
        return Answer(" ".join(["OFFERED", *sorted(offered)]))
    if offered and wanted:
        return Answer(calls=[_tool_call(*one, offered) for one in wanted])
    return Answer(_words(prompt, request, key))


def _endless_calls(messages: Sequence[tuple[str, str]]) -> list[Call]:
    """The calls that were last asked for, if FOREVER follows them."""
    asked = next((said for role, said in reversed(messages) if role == "user" and _last_calls(said)), "")
    calls, end = _calls_and_end(asked)
    return calls if asked.startswith(" FOREVER", end) else []


def _tool_call(name: str, arguments: Json, offered: set[str]) -> Call:
    # With a subscription's token, OpenClaw gives some tools capitals.
    name = next((tool for tool in offered if tool.lower() == name), name)
    if name not in offered and "tool_call" in offered:  # hidden by Tool Search
        return "tool_call", {"id": name, "args": arguments}
    return name, arguments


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


def _text(messages: Sequence[tuple[str, str]], *roles: str) -> str:
    return "\n".join(said for role, said in messages if role in roles and said)


def _last_calls(prompt: str) -> list[Call]:
    return _calls_and_end(prompt)[0]


def _calls_and_end(prompt: str) -> tuple[list[Call], int]:
    """The last `CALL tool {...}` and those joined to it by `AND`. Any inside their arguments are for another agent."""
    found: list[Call] = []
    end = 0
    for match in re.finditer(r"( AND )?CALL ([\w.-]+) (?=\{)", prompt):
        if match.start() >= end:
            joined = match[1] and match.start() == end
            try:
                arguments, end = json.JSONDecoder().raw_decode(prompt, match.end())
            except ValueError:
                continue
            found = [*(found if joined else []), (match[2], arguments)]
    return found, end
