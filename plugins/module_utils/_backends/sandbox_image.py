"""Build sandbox images, each tagged by its content."""

from __future__ import annotations

from .._docker import connect
from .._host import Host
from .._image_builder import ensure_image, remove_images
from .._image_recipe import DEFAULT_BASE, DEFAULT_SUITE, Recipe
from .._module import EXCLUSIVE, FLEET, Params, one_or_many, split_items
from .._names import FLEET_LABEL

ITEM: Params = {"name": {"type": "str"}, "packages": {"type": "list", "elements": "str", "default": []}}
ARGUMENT_SPEC: Params = {
    **one_or_many("images", ITEM),
    "user": {"type": "str", "default": "openclaw"},
    "base": {"type": "str", "default": DEFAULT_BASE},
    "bootstrap": {"type": "bool", "default": False},
    "suite": {"type": "str", "default": DEFAULT_SUITE},
    "apt_mirror": {"type": "str"},
    **FLEET,
    **EXCLUSIVE,
}


def apply(host: Host, params: Params) -> Params:
    def recipe(item: Params) -> Recipe:
        return Recipe(
            tuple(item["packages"]), params["base"], params["bootstrap"], params["suite"], params["apt_mirror"]
        )

    items, absent = split_items(params, "images")
    recipes = {item["name"]: recipe(item) for item in items}
    leaving = {recipe(item).tag for item in params["images"] or [params] if item["name"] in absent}
    engine = connect(host, needed=bool(recipes))
    if recipes:
        user = host.account(params["user"])
        for distinct in {found.tag: found for found in recipes.values()}.values():
            ensure_image(host, engine, distinct, user, params["fleet"])
    if engine and (leaving or params["exclusive"]):
        marked = engine.images(filters={"label": f"{FLEET_LABEL}={params['fleet']}"})
        tags = {tag for image in marked for tag in image["RepoTags"] or [] if tag.startswith("clawfleet-")}
        kept = {tag for found in recipes.values() for tag in (found.tag, found.base_image)}
        remove_images(host, engine, (tags if params["exclusive"] else tags & leaving) - kept)
    return {"tags": {name: found.tag for name, found in recipes.items()}}
