"""Rules that iptables holds apart from ufw's."""

from __future__ import annotations

import re
from dataclasses import dataclass

from .files import read_text
from .host import Host

SAVED_RULES = "/etc/iptables/rules.v4"
_UFW = "-A INPUT -j ufw-before-input"
_CATCH_ALL = re.compile(r'^-A INPUT( -m comment --comment (".*"|\S+))? -j (REJECT|DROP)\b.*', re.MULTILINE)
_ORACLE = re.compile(r"^-A OUTPUT .*-j InstanceServices$", re.MULTILINE)


@dataclass(frozen=True)
class OtherRules:
    # A rule that ends INPUT for every packet, ahead of ufw's chains or of where ufw will append them.
    catch_all: str | None = None
    # Oracle Cloud's chain, which keeps all users but root from the boot volume.
    oracle_saved: bool = False
    oracle_loaded: bool = False


def parse_other_rules(live: str, saved: str) -> OtherRules:
    catch_all = _CATCH_ALL.search(live.partition(_UFW)[0])
    return OtherRules(catch_all[0] if catch_all else None, bool(_ORACLE.search(saved)), bool(_ORACLE.search(live)))


def read_other_rules(host: Host) -> OtherRules:
    live = host.run("iptables", "--list-rules", check=False).stdout if host.has_program("iptables") else ""
    return parse_other_rules(live, read_text(SAVED_RULES) or "")
