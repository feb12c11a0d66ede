"""Each bundled provider from its name and key. The stand-in answers under the providers' own names."""

import hashlib
import json
import shlex
import uuid

import pytest
from harness import fleet, solo
from lab import hosts
from lab.model import client as model
from lab.model.wire import KEY_PREFIX

ADDRESS = "http://192.0.2.1:8000"
# A model of each, and where its turn must arrive.
HOSTED = {
    "anthropic/claude-sonnet-5": "api.anthropic.com/v1/messages",
    "openai/gpt-6-sol": "api.openai.com/v1/responses",
    "google/gemini-3.5-flash": "generativelanguage.googleapis.com/v1beta/models/gemini-3.5-flash:streamGenerateContent",
    "openrouter/auto": "openrouter.ai/api/v1/chat/completions",
    "xai/grok-4.7": "api.x.ai/v1/responses",
    "together/moonshotai/Kimi-K2.6": "api.together.xyz/v1/chat/completions",
    "huggingface/openai/gpt-oss-120b": "router.huggingface.co/v1/chat/completions",
    "nvidia/z-ai/glm-5.2": "integrate.api.nvidia.com/v1/chat/completions",
    "minimax/MiniMax-M3": "api.minimax.io/anthropic/v1/messages",
    "minimax-portal/MiniMax-M3": "api.minimax.io/anthropic/v1/messages",
    "opencode-go/kimi-k3": "opencode.ai/zen/go/v1/chat/completions",
    "ollama-cloud/gpt-oss:120b": "192.0.2.1:8000/api/chat",
    "github-copilot/claude-sonnet-5": "api.individual.githubcopilot.com/v1/messages",
    "microsoft-foundry/m": "192.0.2.1:8000/openai/v1/chat/completions",
}
SERVED = ("litellm", "lmstudio", "sglang", "vllm", "copilot-proxy", "clawrouter")


def key_of(name):
    return f"{KEY_PREFIX}-{name.partition('/')[0]}"


def say(name, message):
    words = ["openclaw", "agent", "--agent", "assistant", "--json", "--timeout", "40", "--model", name]
    command = shlex.join([*words, "--session-id", uuid.uuid4().hex, "--message", message])
    done = hosts.run(solo.GATEWAY, command, check=False)
    assert done.returncode == 0, (done.stdout + done.stderr)[-600:]
    return json.loads(done.stdout)["result"]["payloads"][-1]["text"]


@pytest.fixture(scope="module", autouse=True)
def _providers():
    providers = {name.partition("/")[0]: {"api_key": key_of(name)} for name in HOSTED}
    providers |= {name: {"api_key": key_of(name), "base_url": f"{ADDRESS}/v1", "models": ["m"]} for name in SERVED}
    providers["ollama"] = {"base_url": ADDRESS, "models": ["qwen3:8b"]}
    # Its requests ignore a proxy, so the stand-in cannot take its name.
    providers["ollama-cloud"]["base_url"] = ADDRESS
    providers["microsoft-foundry"] |= {"base_url": ADDRESS, "models": ["m"]}
    variables = {
        "openclaw_agents": {"assistant": {}},
        "openclaw_model": "ollama/qwen3:8b",
        "openclaw_providers": providers,
        "openclaw_environment": model.intercept(solo.GATEWAY),
    }
    solo.site(variables, "-e", "fleet_verify=false")


@pytest.mark.parametrize("name", ["ollama/qwen3:8b", "anthropic/claude-sonnet-5", "openai/gpt-6-sol"])
def test_a_tool_call_runs_in_the_sandbox(name):
    assert say(name, fleet.call("exec", command="echo in-$PWD")).startswith("RESULT in-/workspace")


@pytest.mark.parametrize("name", [*HOSTED, *(f"{name}/m" for name in SERVED)])
def test_a_provider_is_asked_at_its_own_address_with_its_own_key(name):
    assert say(name, "WHICH KEY") == hashlib.sha256(key_of(name).encode()).hexdigest()
    asked = {request["host"] + request["path"] for request in model.requests() if request["key"] == key_of(name)}
    assert HOSTED.get(name, "192.0.2.1:8000/v1/chat/completions") in asked
