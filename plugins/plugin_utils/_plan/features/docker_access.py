"""Whether a flaw in OpenClaw would be root on the gateway."""

from __future__ import annotations

from ....module_utils._system.host import Account
from ..._inventory.model import Agent, Data, Member
from ..feature import Feature


def _settled(gateway: Member, config: Data) -> Data:
    place, chosen = gateway.place.at("openclaw_docker"), gateway.settings["openclaw_docker"]
    if chosen is None:
        place.warn(
            "is not set, so the gateway can drive Docker, and any flaw in OpenClaw is root on the host",
            "Set it to broker, or to full to keep that.",
        )
    if chosen != "broker":
        for agent in (agent for agent in gateway.agents if agent.sandbox["credentials"]):
            agent.place.at("sandbox", "credentials").warn(
                "can be read by the gateway's user, who can drive Docker", "Set openclaw_docker to broker."
            )
    # Raw config that is no mapping has been refused already.
    if chosen == "broker" and not place.findings.problems:
        from ....module_utils._gateway import broker_description  # noqa: PLC0415 - few plans need it

        try:
            broker_description.describe(config, Account("", 0, 0, gateway.settings["openclaw_home"]))
        except broker_description.UndescribableError as error:
            place.refuse(f"is broker, but the broker {error.obstacle}", error.remedy)
    return config


def _facts(gateway: Member, _agent: Agent, _config: Data) -> dict[str, list[str]]:
    brokered = gateway.settings["openclaw_docker"] == "broker"
    return {"Its gateway's Docker": ["through the broker" if brokered else "in full, which is as good as root"]}


FEATURE = Feature(settled=_settled, facts=_facts)
