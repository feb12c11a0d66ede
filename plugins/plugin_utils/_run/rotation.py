"""What each host may do next in a rotation, given what the others have reported. Silence means: wait."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from ...module_utils._core.config_keys import dig
from ...module_utils._gateway.unit import GATEWAY_TOKEN
from .._inventory.model import Data
from .._plan.credentials import reference
from .._plan.types import Account, HostPlan, Ssh
from .discovered import Reports

KINDS = ("ssh_keys", "gateway_tokens", "peer_tokens")
# Each step of a link key waits for the one before it, on the key's gateway and on all its peers.
_BEFORE = {"add": "offer", "switch": "add", "drop": "switch"}
_RESUMED = " The new key is from an unfinished run: if it may have leaked since, rotate again."


def chosen_kinds(given: object) -> list[str]:
    words = re.findall(r"[^\s,]+", " ".join(map(str, given)) if isinstance(given, list) else str(given))
    kinds = [word.lower().replace("-", "_") for word in words]
    if not kinds or not set(kinds) <= set(KINDS):
        raise ValueError(f"rotate must list some of {', '.join(KINDS)}, not {given!r}. Leave it out for all of them.")
    return kinds


@dataclass(frozen=True)
class Rotation:
    plan_of: Callable[[str], HostPlan]
    reports: Reports
    # The hosts that are in the run, and have not failed.
    present: Collection[str]
    kinds: Collection[str]
    check_mode: bool = False

    def _report(self, host: str, step: str) -> Data:
        return self.reports(host, f"__fleet_rotation_{step}")

    def _keyed(self, host: str) -> list[Ssh]:
        plan = self.plan_of(host)
        return plan["gateway"]["ssh"] if "gateway" in plan and "ssh_keys" in self.kinds else []

    def _accounts(self, host: str) -> list[Account]:
        plan = self.plan_of(host)
        return plan["vps"]["accounts"] if "vps" in plan else []

    def _key(self, host: str, agent: str, step: str) -> Data:
        return dig(self._report(host, f"key_{step}"), "agents", agent)

    def ssh_agents(self, host: str, step: str) -> list[Data]:
        def due(item: Ssh) -> bool:
            offered = self._key(host, item["name"], "offer")
            if vps := item.get("vps_host"):
                return vps in self.present if step == "offer" else bool(offered and self._report(vps, "key_admit"))
            # Its owner cannot have admitted a key made just now, and may ban those who try one.
            return step == "offer" or bool(offered.get("resumed"))

        return [{key: item[key] for key in ("name", "vps", "account")} for item in self._keyed(host) if due(item)]

    def accounts(self, host: str, step: str) -> list[Data]:
        """After the gateways' `step`."""
        items = []
        for planned in self._accounts(host):
            if not (gateway := planned.get("gateway")):
                continue
            key = self._key(gateway, planned["agent"], step)
            if key and not key.get("fault") and (source := self._report(gateway, f"key_{step}")["address"]):
                names: Data = {name: planned[name] for name in ("name", "renamed_from") if name in planned}
                keys = {name: key.get(name) for name in ("public_key", "next_public_key")}
                items.append({**names, **keys, "source": source})
        return items

    def peers(self, host: str) -> list[str]:
        plan = self.plan_of(host)
        linked = plan["gateway"]["link"]["peers"] if "gateway" in plan else []
        return [peer["name"] for peer in linked] if "peer_tokens" in self.kinds else []

    def _may(self, host: str, step: str) -> bool:
        involved = [host, *self.peers(host)]
        if step == "offer":
            return len(involved) > 1 and all(name in self.present for name in involved)
        done = all(self._report(name, f"link_{_BEFORE[step]}") for name in involved)
        return done and bool(self._report(host, "link_offer").get("new_key"))

    def link(self, host: str, step: str) -> Data:
        """A peer's key in force comes first. Both stay on offer until the step after which nobody needs the old."""
        order = {"add": ("public_key", "new_key", "old_key"), "switch": ("new_key", "old_key"), "drop": ("new_key",)}
        peer_keys = {
            peer: list(dict.fromkeys(self._report(peer, "link_offer")[key] for key in order[step]))
            for peer in self.peers(host)
            if step in order and self._may(peer, step)
        }
        return {"own_key": self._may(host, step), "peer_keys": peer_keys}

    def renewals(self, host: str, *, fixed: bool) -> list[str]:
        if not (gateway := self.plan_of(host).get("gateway")):
            return []
        ours = dig(gateway["config"], "gateway", "auth")
        generated = not fixed and (ours.get("mode"), ours.get("token")) == ("token", reference(GATEWAY_TOKEN))
        wanted = {
            "gateway": "gateway_tokens" in self.kinds and generated,
            "pairs": "peer_tokens" in self.kinds and None in gateway["link"]["pair_tokens"].values(),
        }
        return [what for what, due in wanted.items() if due]

    def _key_line(self, host: str, item: Ssh) -> str:
        agent, vps = item["name"], item.get("vps_host")
        offered, switched = (self._key(host, agent, step) for step in ("offer", "switch"))
        if not offered:
            why = f"{vps} was not in this run" if vps and vps not in self.present else "site.yml has not made it yet"
            return f"Pending: {agent}'s SSH key is unchanged, because {why}."
        if self.check_mode:
            return f"Would rotate: {agent}'s SSH key{'' if vps else ', with the help of the owner of its VPS'}."
        if not vps and (not switched or switched["fault"]):
            return (
                f"Pending: {agent} still uses its old SSH key. Have the owner of {item['address']} admit this one to "
                f"{item['account']}, and rotate again:\n  {offered['next_public_key']}"
                + (f"\n  It was tried: {switched['fault']}" if switched else "")
            )
        if not vps:
            return (
                f"Pending: {agent} uses its new SSH key, but the old one works until the owner of {item['address']} "
                f"removes it:\n  {offered['public_key']}"
            )
        if not switched or switched["fault"]:
            why = switched.get("fault") or f"{vps} did not take the new one"
            return f"Pending: {agent} still uses its old SSH key: {why.rstrip('.')}."
        if not self._report(vps, "key_drop"):
            return f"Pending: {agent} uses its new SSH key, but {vps} admits the old one until the next run there."
        return f"Rotated: {agent}'s SSH key.{_RESUMED * offered['resumed']}"

    def _link_line(self, host: str) -> str:
        if absent := [peer for peer in self.peers(host) if peer not in self.present]:
            return f"Pending: the link key is not rotated until a run includes {', '.join(absent)}. Every path works."
        if self.check_mode:
            return "Would rotate: the link key."
        if self._may(host, "drop"):
            resumed = _RESUMED * self._report(host, "link_offer")["resumed"]
            return f"Rotated: the link key, and so the tokens with {', '.join(self.peers(host))}.{resumed}"
        return "Pending: the link key is not rotated, because site.yml has not made it or a peer failed. Rotate again."

    def summary(self, host: str, *, fixed: bool) -> str:
        plan, renewed = self.plan_of(host), self.renewals(host, fixed=fixed)
        done = "Would rotate" if self.check_mode else "Rotated"
        lines = [self._key_line(host, item) for item in self._keyed(host)]
        lines += [self._link_line(host)] if self.peers(host) else []
        if "gateway" in renewed:
            lines.append(f"{done}: the gateway's token.")
        elif "gateway" in plan and "gateway_tokens" in self.kinds:
            where = "openclaw_gateway_token" if fixed else "openclaw_config"
            lines.append(f"Kept: the gateway's token, which the inventory fixes. Change {where}, and run site.yml.")
        if renewed and None in plan["gateway"]["link"]["pair_tokens"].values():
            lines.append(f"{done}: the tokens between this gateway's own agents.")
        if "gateway" in plan and set(self.kinds) == set(KINDS):
            lines += [
                f"Kept: {proxy['agent']}'s credential {one['name']}. Change its secret, and run site.yml."
                for proxy in plan["gateway"]["proxies"]
                for one in proxy.get("credentials", [])
            ]
        for account in self._accounts(host) if "ssh_keys" in self.kinds else ():
            if "guest" in account:
                lines.append(f"Kept: the key of the guest {account['guest']}, which only its owner can rotate.")
            elif account["gateway"] not in self.present:
                lines.append(f"Pending: {account['name']}'s key waits for a run that includes {account['gateway']}.")
        return "".join(f"{line}\n" for line in lines)
