"""How npm names packages and versions. Pure."""

from __future__ import annotations

from .names import Form

NPM_NAME = Form(r"(@[a-z0-9][a-z0-9._-]{0,99}/)?[a-z0-9][a-z0-9._-]{0,99}", "an npm package's name")
NPM_VERSION = Form(r"\d+\.\d+\.\d+([-+][0-9A-Za-z.+-]{1,60})?", "an exact version")
NPM_TAG = Form(r"[a-z][a-z0-9-]{0,39}", "a tag such as latest")
NPM_SPEC = Form(
    rf"{NPM_NAME.pattern}(@({NPM_VERSION.pattern}|{NPM_TAG.pattern}))?",
    "an npm package's name, with @ and an exact version or a tag if you like",
)


def split_spec(spec: str) -> tuple[str, str]:
    """The name, and the version or tag, which is empty if there is none."""
    name, _at, wanted = spec[1:].partition("@")
    return spec[:1] + name, wanted
