"""The options that say what a host's backup holds. Private to this collection."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  name: {description: The host's name. An archive is restored only under the same one., type: str, required: true}
  fleet: {description: "The fleet's name, likewise.", type: str, default: fleet}
  user: {description: "On a gateway, the service user.", type: str}
  home: {description: That user's home., type: str}
  workspaces: {description: The agents' workspaces., type: list, elements: str, default: []}
  shared_folder: {description: "On a shared VPS, the folder that agents share.", type: str}
  accounts: {description: "The agents' accounts there, for their homes.", type: list, elements: str, default: []}
"""
