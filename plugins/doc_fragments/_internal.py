"""The note on each plugin that is not for use alone. Private to this collection."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
notes:
  - This plugin only serves the playbooks and roles of this collection, and is not meant for use alone.
"""
