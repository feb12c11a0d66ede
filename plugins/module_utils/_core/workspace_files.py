"""The rules for files that are deployed to a workspace, which the controller and the host share. Pure."""

from __future__ import annotations

import hashlib
from collections.abc import Callable

from .marked_block import with_block
from .skill_needs import as_written

MAX_FILES = 1000
MAX_FILE_BYTES = 5 * 2**20
MAX_NESTING = 12
INSTRUCTIONS, SOUL, SKILL = "AGENTS.md", "SOUL.md", "SKILL.md"
# The agent writes these, and it deletes BOOTSTRAP.md to end its first conversation.
AGENTS_OWN = ("MEMORY.md", "memory.md", "memory", "DREAMS.md", "BOOTSTRAP.md")
# OpenClaw mounts each of these in a sandbox if it exists. A skill in the first outranks one in the second.
SKILL_FOLDERS = ("skills", ".agents/skills")
BUNDLED = f"{SKILL_FOLDERS[1]}/bundled"


def may_be_deployed(name: str) -> bool:
    parts = name.removeprefix(f"{BUNDLED}/").split("/")
    plain = all(part and part.isprintable() and part[0] != "." and len(part.encode()) <= 200 for part in parts)
    return plain and len(parts) <= MAX_NESTING and name.partition("/")[0] not in AGENTS_OWN


def is_skill(name: str) -> bool:
    return name.startswith(tuple(f"{folder}/" for folder in SKILL_FOLDERS)) and name.endswith(f"/{SKILL}")


def edited(content: bytes, edit: Callable[[str], str]) -> bytes:
    return edit(content.decode("utf-8", "surrogateescape")).encode("utf-8", "surrogateescape")


def source_of(name: str, content: bytes) -> bytes:
    """A file without what we add to it on the host."""
    if name == INSTRUCTIONS:
        return edited(content, lambda text: with_block(text, None).lstrip("\ufeff\n"))
    return edited(content, as_written) if is_skill(name) else content


def digest_of(name: str, content: bytes) -> str:
    return hashlib.sha256(source_of(name, content)).hexdigest()
