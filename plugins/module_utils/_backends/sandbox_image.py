"""Build sandbox images, each tagged by its content."""

from __future__ import annotations

from .._sandbox.image_builder import ensure_image, our_images, remove_images, used_by_others
from .._sandbox.image_recipe import DEFAULT_BASE, DEFAULT_SUITE, Recipe
from .._system.docker import connect
from .._system.host import Host
from .._system.module import EXCLUSIVE, FLEET, Params, one_or_many, split_items

ITEM: Params = {
    "name": {"type": "str"},
    **{key: {"type": "list", "elements": "str", "default": []} for key in ("packages", "pip", "npm", "steps")},
    "image": {"type": "str"},
    **{key: {"type": "bool", "default": False} for key in ("needs_ssh", "installs", "browser")},
}
ARGUMENT_SPEC: Params = {
    **one_or_many("images", ITEM),
    "user": {"type": "str", "default": "openclaw"},
    "base": {"type": "str", "default": DEFAULT_BASE},
    "bootstrap": {"type": "bool", "default": False},
    "suite": {"type": "str", "default": DEFAULT_SUITE},
    **{key: {"type": "str"} for key in ("apt_mirror", "pip_index", "npm_registry", "refresh")},
    **FLEET,
    **EXCLUSIVE,
}


def apply(host: Host, params: Params) -> Params:
    items, absent = split_items(params, "images")
    recipes = {item["name"]: Recipe.of(params, item) for item in items}
    leaving = {Recipe.of(params, item).tag for item in params["images"] or [params] if item["name"] in absent}
    engine = connect(host, needed=bool(recipes))
    if recipes:
        user = host.account(params["user"])
        for name, distinct in {found.tag: (name, found) for name, found in recipes.items()}.values():
            ensure_image(host, engine, name, distinct, user, params["fleet"])
    unlisted = []
    if engine:
        kept = {tag for found in recipes.values() for tag in (found.tag, found.base_image)}
        spare = our_images(engine, params["fleet"]) - kept
        unlisted = sorted(tag for tag in spare - leaving if not used_by_others(engine, tag))
        remove_images(host, engine, spare if params["exclusive"] else spare & leaving)
    return {"tags": {name: found.tag for name, found in recipes.items()}, "unlisted": unlisted}
