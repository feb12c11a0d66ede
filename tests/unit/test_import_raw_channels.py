"""An inventory that an earlier import wrote has its Telegram, Slack and WhatsApp as raw config, and they stay so."""

from __future__ import annotations

from .support import SECRET, Data, config_of

TOKEN = {"from_secret": "bot"}
REFERENCE = {"source": "file", "provider": "clawfleet", "id": "/secret.bot"}


def channels(token: Data) -> Data:
    return {
        "telegram": {"botToken": token, "dmPolicy": "pairing", "allowFrom": ["1000001"], "groups": {"*": {}}},
        "slack": {
            "accounts": {"work": {"botToken": token, "appToken": token, "channels": {"C01ABCDEF": {"users": ["U1"]}}}}
        },
        "whatsapp": {"dmPolicy": "allowlist", "allowFrom": ["+15555550100"], "selfChatMode": True},
    }


BINDINGS = [
    {"agentId": "main", "match": {"channel": "telegram", "accountId": "*"}},
    {"agentId": "scout", "match": {"channel": "slack", "accountId": "work"}},
    {"agentId": "main", "match": {"channel": "whatsapp"}},
]
INVENTORY = {
    "openclaw_agents": {"main": {"sandbox": False}, "scout": {}},
    "openclaw_secrets": {"bot": SECRET},
    "openclaw_config": {
        "channels": channels(TOKEN),
        "bindings": BINDINGS,
        "commands": {"native": "auto", "ownerAllowFrom": ["telegram:1000002"]},
    },
}


def test_raw_channels_get_no_account_binding_or_default_of_ours() -> None:
    config = config_of(INVENTORY)
    assert config["channels"] == channels(REFERENCE)
    assert config["bindings"] == BINDINGS
    assert config["commands"] == {
        "native": "auto",
        "ownerAllowFrom": ["telegram:1000002"],
        "allowFrom": {"": ["*"], "*": [], "telegram": ["1000001", "1000002"], "whatsapp": ["+15555550100"]},
    }
