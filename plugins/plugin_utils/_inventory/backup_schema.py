"""fleet_backups."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from ...module_utils._archive import age, rclone
from ...module_utils._core.names import Form
from . import readers as r
from .gather import Secret
from .problems import Place

# Ansible reads all that is in an inventory's folder as lists of hosts, but for names with endings such as this.
SIGNERS = "backup-signers.txt"
_TYPE = Form(r"[a-z][a-z0-9 ]{0,39}", "the type of an rclone remote, such as s3")
_BECH32 = "qpzry9x8gf2tvdw0s3jn54khce6mua7l"
_BECH32_STEPS = (0x3B6A57B2, 0x26508E6D, 0x1EA119FA, 0x3D4233DD, 0x2A1462B3)


def _at(value: Any, place: Place) -> str | None:
    if found := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(:00)?", str(value).strip(), re.ASCII):
        return f"{found[1]:0>2}:{found[2]}"
    # YAML reads 23:30 as the number 1410.
    place.refuse("is not a time of day in quotes", 'Write it like "03:00" or "23:30", with the quotes.')
    return None


def _adds_up(key: str) -> bool:
    """An age key ends in a Bech32 checksum. The host's age would find a slip only at night."""
    check = 1
    for value in (*(byte >> 5 for byte in b"age"), 0, *(byte & 31 for byte in b"age"), *map(_BECH32.index, key[4:])):
        top, check = check >> 25, (check & 0x1FFFFFF) << 5 ^ value
        for bit, step in enumerate(_BECH32_STEPS):
            check ^= step if top >> bit & 1 else 0
    return check == 1


def _recipient(value: Any, place: Place) -> str | None:
    if (key := r.text(value, place)) is None or (age.RECIPIENT.matches(key) and _adds_up(key)):
        return key
    if "AGE-SECRET-KEY" in key.upper():
        place.refuse("is a private key, which no host may have", "Give the public one, from `age-keygen -y FILE`.")
    elif age.RECIPIENT.matches(key):
        place.refuse("has a wrong character", "Copy it again from `age-keygen -y FILE`.")
    else:
        place.refuse(f"is not {age.RECIPIENT.description}", "Make one with `age-keygen -o FILE`.")
    return None


def _recipients(value: Any, place: Place) -> list[str] | None:
    if value == []:
        place.refuse("is empty", "Add an age public key.")
    # As age-keygen prints it.
    bare = re.sub(r"(?i)^\W*public key:", "", value) if isinstance(value, str) else value
    return r.list_of(_recipient)(bare, place) or None


def _upload(value: Any, place: Place) -> dict[str, Any] | None:
    if value is False or (given := r.any_mapping(value, place)) is None:
        return None
    where: r.Fields = {"type": (r.formed(_TYPE, str.lower), None), "path": (r.formed(rclone.FOLDER), None)}
    if not given.get("path"):
        place.at("path").refuse("is missing", "Add the bucket or the folder, as in `path: my-bucket/fleet`.")
    found: dict[str, Any] | None = r.record(where, required=("type",))({key: given.get(key) for key in where}, place)
    for key in given:
        if not rclone.OPTION.matches(key):
            place.at(key).refuse(f"its name is not {rclone.OPTION.description}", "Rename it.")
        elif given[key] is None and key not in where:
            place.at(key).warn("is empty, so rclone does not get it", "Fill it in, or remove it.")
    return found and found | {key: one for key, one in given.items() if isinstance(one, Secret)}


_FIELDS: r.Fields = {
    "at": (_at, "03:00"),
    "keep": (r.number(1, 1000), 14),
    "encrypt_to": (_recipients, None),
    "upload": (_upload, None),
    "signers": (r.text, SIGNERS),
}


def backups(value: Any, place: Place) -> dict[str, Any] | None:
    """False leaves one host out."""
    return None if value is False else r.record(_FIELDS, required=("encrypt_to",))(value, place)


def signers_path(settings: dict[str, Any] | None, inventory_dir: object) -> str:
    """Also without fleet_backups, since archives outlast it."""
    given = Path(settings["signers"] if settings else SIGNERS).expanduser()
    return str(Path(str(inventory_dir or "."), given).absolute())
