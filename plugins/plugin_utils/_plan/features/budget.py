"""Limits on what an agent spends in a day. Our plugin counts and enforces them."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._core.agent_entries import merge_patch
from ....module_utils._core.config_keys import dig
from ....module_utils._core.names import PLUGIN_ID
from ..._inventory.model import Agent, Data, Member, agent_id
from ..._inventory.plugin_needs import is_off
from ..._inventory.problems import Place
from ..feature import Feature
from ..providers import CHAT_COMPLETIONS
from ..runtimes import models_of, other_runtime

_ASKS_FOR_USE = "supportsUsageInStreaming"


def _place(gateway: Member, agent: Agent) -> Place:
    return agent.place.at("budget") if agent.budget else gateway.place.at("openclaw_budget")


def _keys(gateway: Member) -> Data:
    """They stand among the guards, which the plugin takes without a reload."""
    if not (guards := {name: {"budget": limits} for name, limits in gateway.budgets.items()}):
        return {}
    fronts = {agent.id: {"paidBy": agent_id(agent.front_of)} for agent in gateway.agents if agent.front_of}
    return {"plugins": {"entries": {PLUGIN_ID: {"config": {"guards": {**guards, **fronts}}}}}}


def _listed(config: Data, provider: str) -> list[Data]:
    models = dig(config, "models", "providers", provider).get("models")
    return [dig(model) for model in models] if isinstance(models, list) else []


def _asking_for_use(config: Data) -> Data:
    """OpenClaw does not ask a server that it does not know for a call's use, and OpenAI's API then leaves it out."""

    def asking(provider: Data, model: Data) -> Data:
        speaks_it = model.get("api", provider.get("api", CHAT_COMPLETIONS)) == CHAT_COMPLETIONS
        return dict(merge_patch({"compat": {_ASKS_FOR_USE: True}}, model)) if speaks_it else model

    providers = {
        name: {"models": [asking(provider, model) for model in _listed(config, name)]}
        for name, provider in dig(config, "models", "providers").items()
        if dig(provider).get("baseUrl") and _listed(config, name)
    }
    return dict(merge_patch(config, {"models": {"providers": providers}})) if providers else config


def _is_unpriced(config: Data, model: str) -> bool:
    """Only OpenClaw knows the prices in its catalogue, so status names any others once they are used."""
    provider, _slash, name = model.partition("/")
    own = [one for one in _listed(config, provider) if one.get("id") == name]
    return bool(own) and not any(dig(own[0], "cost").values())


def _gaps(gateway: Member, agent: Agent, config: Data) -> Iterator[tuple[str, str]]:
    """Where its limits do not hold, each with a remedy."""
    entry, limits = dig(config, "agents", "entries", agent.id), gateway.budgets[agent.id]
    for model in models_of(config, entry):
        if runtime := other_runtime(config, entry, model):
            yield f"cannot stop a turn that {runtime} runs, and may not count it", "Use a model that OpenClaw runs."
        elif "usd" in limits and _is_unpriced(config, model):
            remedy = "leave out usd_per_day" if "tokens" in limits else "set tokens_per_day"
            yield (
                f"usd_per_day cannot bind for {model}, which is listed without a price",
                f"Give that model a cost in openclaw_providers, or {remedy}.",
            )


def _obstacles(config: Data) -> Iterator[tuple[str, str]]:
    if is_off(PLUGIN_ID, dig(config, "plugins")):
        yield f"the {PLUGIN_ID} plugin", "plugins"
    if dig(config, "diagnostics").get("enabled") is False:
        yield "OpenClaw's reports of each model call", "diagnostics.enabled"


def _settled(gateway: Member, config: Data) -> Data:
    limited = [agent for agent in gateway.agents if agent.id in gateway.budgets]
    for agent in limited:
        place = _place(gateway, agent)
        for needed, key in _obstacles(config):
            place.refuse(f"needs {needed}, which openclaw_config.{key} turns off", "Leave it on.")
        for gap in _gaps(gateway, agent, config):
            place.warn(*gap)
    return _asking_for_use(config) if limited else config


def _facts(gateway: Member, agent: Agent, config: Data) -> dict[str, list[str]]:
    if not (limits := gateway.budgets.get(agent.id)):
        return {"Budget": ["none"]} if gateway.budgets else {}
    forms = {"tokens": "{:,} tokens a day", "usd": "${:,.2f} a day"}
    lines = [form.format(limits[key]) for key, form in forms.items() if key in limits]
    lines += [gap for gap, _remedy in _gaps(gateway, agent, config)]
    on_host = [] if gateway.contains(agent) else ["it can run code on the host, and so reset its count"]
    return {"Budget": [*lines, *on_host]}


FEATURE = Feature(keys=_keys, settled=_settled, facts=_facts)
