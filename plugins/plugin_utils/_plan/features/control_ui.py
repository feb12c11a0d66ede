"""The Control UI on the tailnet. Root keeps Tailscale Serve, so to OpenClaw it is a proxy like any other."""

from __future__ import annotations

from collections.abc import Mapping

from ....module_utils._core.agent_entries import merge_patch
from ....module_utils._core.config_keys import dig
from ....module_utils._gateway.control_ui_relay import SOURCE
from ..._inventory.model import Agent, Data, Fleet, Member
from ..._inventory.tailnet_schema import uses_headscale
from ..feature import Feature

_WITH = "does not go with openclaw_control_ui: tailnet"


def is_served(settings: Mapping[str, object]) -> bool:
    return settings.get("openclaw_control_ui") == "tailnet"


def _keys(gateway: Member) -> Data:
    return {"gateway": {"auth": {"allowTailscale": False}}} if is_served(gateway.settings) else {}


def _refuse_conflicts(gateway: Member, config: Data) -> None:
    if uses_headscale(gateway.settings):
        gateway.place.at("openclaw_control_ui").refuse(
            "is tailnet, which needs a certificate that Headscale does not issue",
            "Set it to loopback, and use an SSH tunnel. If your control server is no Headscale, set tailscale_control.",
        )
    auth = dig(config, "gateway", "auth")
    conflicts = {
        ("auth", "mode"): auth.get("mode") not in ("token", "password"),
        ("auth", "allowTailscale"): auth.get("allowTailscale") is not False,
        ("tailscale", "mode"): dig(config, "gateway", "tailscale").get("mode", "off") != "off",
        ("tls", "enabled"): dig(config, "gateway", "tls").get("enabled"),
    }
    for keys in (keys for keys, found in conflicts.items() if found):
        gateway.place.at("openclaw_config", "gateway", *keys).refuse(_WITH, "Remove one of the two.")
    for agent in (agent for agent in gateway.agents if agent.gateway_bridge):
        agent.place.at("gateway_bridge").refuse(f"leads to the Control UI, so it {_WITH}", "Remove one of the two.")


def _settled(gateway: Member, config: Data) -> Data:
    if not is_served(gateway.settings):
        return config
    _refuse_conflicts(gateway, config)
    listed = dig(config, "gateway").get("trustedProxies")
    others = [address for address in (listed if isinstance(listed, list) else []) if address != SOURCE]
    return dict(merge_patch(config, {"gateway": {"trustedProxies": [*others, SOURCE]}}))


def refuse_untagged_servers(fleet: Fleet) -> None:
    """The relay tells a server from a person's device by its tags."""
    if any(is_served(member.settings) for member in fleet.values()):
        for member in (member for member in fleet.values() if member.is_vps and not member.settings["tailscale_tags"]):
            member.place.at("tailscale_tags").refuse(
                "is empty, so this VPS would count as your own device, and reach the Control UI",
                "Give it a tag such as tag:clawfleet-vps, or set openclaw_control_ui to loopback.",
            )


def _facts(gateway: Member, _agent: Agent, _config: Data) -> dict[str, list[str]]:
    return {"Control UI": ["on the tailnet, with the gateway's token"]} if is_served(gateway.settings) else {}


FEATURE = Feature(keys=_keys, settled=_settled, facts=_facts)
