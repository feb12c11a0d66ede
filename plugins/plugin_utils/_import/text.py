"""An imported gateway as the text of an inventory's files."""

from __future__ import annotations

import re
from collections import defaultdict

import yaml

from ...module_utils._core.config_diff import KeyPath
from .._inventory.model import GATEWAYS_GROUP, Data
from .convert import Imported
from .draft import AGENTS, Kind, Note, Template

VAULT = "vault.yml"
_JINJA = re.compile(r"\{[{%#]|^#jinja2:")


class _Dumper(yaml.SafeDumper):  # type: ignore[misc]  # PyYAML has no types
    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        if _JINJA.search(data):
            return self.represent_scalar("!unsafe", data, style='"')
        # Only double quotes keep every kind of line break.
        return self.represent_scalar("tag:yaml.org,2002:str", data, style=None if data.isprintable() else '"')

    def represent_template(self, data: Template) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", data.text, style='"')


_Dumper.add_representer(str, _Dumper.represent_str)
_Dumper.add_representer(Template, _Dumper.represent_template)


def _yaml(data: object) -> str:
    text: str = yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)
    return text


def report(notes: list[Note]) -> dict[str, list[str]]:
    """By heading. What holds for several agents alike is one line."""
    agents: dict[tuple[Kind, KeyPath, str], list[str]] = defaultdict(list)
    for note in notes:
        if note.path[:2] == AGENTS and note.path[2:]:
            agents[note.kind, (*AGENTS, "", *note.path[3:]), note.text].append(note.path[2])
        else:
            agents[note.kind, note.path, note.text] = []
    lines: dict[str, list[str]] = {kind.value: [] for kind in Kind}
    for (kind, path, text), ids in agents.items():
        shown = (*AGENTS, ids[0] if len(ids) == 1 else f"{{{','.join(ids)}}}", *path[3:]) if ids else path
        lines[kind.value].append(f"{'.'.join(shown)}: {text}." if path else f"{text}.")
    return {heading: found for heading, found in lines.items() if found}


def _vault(secrets: dict[str, str | None]) -> str:
    known = {name: value for name, value in secrets.items() if value is not None}
    wanted = "".join(f"# {name}:\n" for name in secrets if name not in known)
    return f"---\n# Encrypt this file with: ansible-vault encrypt\n{wanted}{_yaml(known) if known else ''}"


def inventory_files(host: str, imported: Imported, connection: Data | None = None) -> dict[str, str]:
    """A host shares no file with another. The one that names it is last, so half an import is never in use."""
    sections = [
        f"\n## {heading}\n\n" + "".join(f"- {line}\n" for line in lines)
        for heading, lines in report(imported.notes).items()
    ]
    variables = "\n".join(_yaml({name: value}) for name, value in imported.variables.items())
    hosts = _yaml({GATEWAYS_GROUP: {"hosts": {host: {"ansible_host": host, **(connection or {})}}}})
    return {
        **({f"host_vars/{host}/{VAULT}": _vault(imported.vault)} if imported.vault else {}),
        f"host_vars/{host}/openclaw.yml": f"---\n# Imported. import.md says what differs from the config.\n{variables}",
        f"host_vars/{host}/import.md": f"# The import of {host}\n{''.join(sections)}",
        f"hosts-{host}.yml": f"---\n# Put its address here, and an ansible_user that is root or may sudo.\n{hosts}",
    }
