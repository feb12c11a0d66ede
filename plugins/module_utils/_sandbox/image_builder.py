"""Building and removing sandbox images."""

from __future__ import annotations

import io
import re
import tarfile
import tempfile
from collections.abc import Iterable
from typing import Any

from .._core.errors import HostError
from .._core.names import FLEET_LABEL
from .._system.docker import Engine, find_image
from .._system.files import read_text
from .._system.host import Account, Host, last_lines
from .image_recipe import AUTHORITIES, LENT_AUTHORITIES, Recipe
from .mcp_server import SERVER_LABEL

BUILD_LABEL = "clawfleet.build"
DEBIAN_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
_COLOUR = re.compile(r"\x1b\[\d+m")


def _follow(events: Iterable[dict[str, Any]], failure: str) -> None:
    log: list[str] = []
    for event in events:
        log += _COLOUR.sub("", event.get("stream", "")).splitlines()
        if "errorDetail" in event:
            # apt goes on after a source fails, and ends by blaming the package.
            cause = [line for line in log if "Failed to fetch" in line][:1]
            raise HostError(
                "\n".join([failure, *cause, last_lines([*log, event["errorDetail"].get("message", "")], 8)])
            )


def _bootstrap(host: Host, engine: Engine, recipe: Recipe, fleet: str) -> None:
    if not host.has_program("mmdebstrap"):
        raise HostError("mmdebstrap is missing. Install it and debian-archive-keyring, or use the sandbox_image role.")
    # Not /tmp, which is often a small tmpfs.
    with tempfile.TemporaryDirectory(dir="/var/tmp", prefix="clawfleet-") as scratch:
        archive = f"{scratch}/base.tar"
        options = ("--quiet", "--mode=root", "--variant=minbase", f"--keyring={DEBIAN_KEYRING}")
        # As in Docker Hub's Debian. A build that is cut off starts again, so dpkg need not wait for the disk.
        quick = "--dpkgopt=force-unsafe-io"
        source = [f"deb {recipe.apt_mirror} {recipe.suite} main"] if recipe.apt_mirror else []
        # Packages that start services must not try to during a build.
        no_services = 'printf "#!/bin/sh\\nexit 101\\n" >"$1/usr/sbin/policy-rc.d"; chmod 755 "$1/usr/sbin/policy-rc.d"'
        # setsid: on failure mmdebstrap hangs up its whole process group.
        command = ("setsid", "--wait", "mmdebstrap", *options, quick, f"--customize-hook={no_services}")
        host.run(*command, recipe.suite, archive, *source, env={"TMPDIR": scratch}, timeout=3600)
        repository, _sep, tag = recipe.base_image.partition(":")
        engine.import_image_from_file(archive, repository, tag, changes=[f"LABEL {FLEET_LABEL}={fleet}"])


def _ensure_base(host: Host, engine: Engine, recipe: Recipe, fleet: str) -> None:
    if find_image(engine, recipe.base_image):
        return
    if recipe.bootstraps:
        _bootstrap(host, engine, recipe, fleet)
        return
    fix = "Point sandbox_image_base at a mirror, or set sandbox_image_bootstrap."
    failure = f"Cannot pull {recipe.base_image}. {'Correct sandbox.image, or load it here.' if recipe.image else fix}"
    try:
        _follow(engine.pull(recipe.base_image, stream=True, decode=True), failure)
    except OSError as error:
        raise HostError(f"{failure}\n{error}") from error


def _build_label(engine: Engine | None, recipe: Recipe, user: Account) -> str:
    """What the tag leaves out. Users rebuild their own images under the same name."""
    own = find_image(engine, recipe.image) if engine and recipe.image else None
    if own and (volumes := own["Config"].get("Volumes")):
        raise HostError(
            f"{recipe.image} declares volumes ({', '.join(volumes)}), which a sandbox could write. Build it without."
        )
    return f"{recipe.tag} for {user.uid}:{user.gid}" + (f" from {own['Id']}" if own else "")


def _failure(recipe: Recipe, name: str) -> str:
    named = [*recipe.packages, *recipe.pip, *recipe.npm]
    hints = (
        f"Check the packages: {', '.join(named)}." if named else "",
        f"{recipe.image} needs /bin/sh, and the package managers that you use." if recipe.image else "",
        "" if recipe.image else "To use a mirror, set sandbox_image_apt_mirror.",
    )
    return " ".join([f"The sandbox image did not build for {name}.", *filter(None, hints)])


def _context(recipe: Recipe) -> io.BytesIO:
    lent = read_text(AUTHORITIES) if recipe.https_mirror else None
    files = {"Dockerfile": recipe.dockerfile(lending=bool(lent)), **({LENT_AUTHORITIES: lent} if lent else {})}
    context = io.BytesIO()
    with tarfile.open(fileobj=context, mode="w") as archive:
        for name, text in files.items():
            entry, content = tarfile.TarInfo(name), text.encode()
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    context.seek(0)
    return context


def ensure_image(host: Host, engine: Engine | None, name: str, recipe: Recipe, user: Account, fleet: str) -> None:
    image = find_image(engine, recipe.tag) if engine else None
    if image and (image["Config"].get("Labels") or {}).get(BUILD_LABEL) == _build_label(engine, recipe, user):
        return
    before = "another image has this tag, or it is for another user or base" if image else "absent"
    if host.change(f"image {recipe.tag}", before, recipe.dockerfile()) and engine:
        _ensure_base(host, engine, recipe, fleet)
        events = engine.build(
            fileobj=_context(recipe),
            custom_context=True,
            tag=recipe.tag,
            buildargs={"SANDBOX_UID": str(user.uid), "SANDBOX_GID": str(user.gid)},
            labels={FLEET_LABEL: fleet, BUILD_LABEL: _build_label(engine, recipe, user)},
            # Whatever mirror the host can reach, the build can.
            network_mode="host",
            forcerm=True,
            rm=True,
            decode=True,
            timeout=3600,
        )
        _follow(events, _failure(recipe, name))


def our_images(engine: Engine, fleet: str) -> set[str]:
    """Their tags, and the ids of those that lost their tag to a rebuild."""
    found = set()
    for image in engine.images(filters={"label": f"{FLEET_LABEL}={fleet}"}):
        tags = [tag for tag in image["RepoTags"] or [] if tag != "<none>:<none>"]
        found |= {tag for tag in tags if tag.startswith("clawfleet-")} if tags else {image["Id"]}
    return found


def used_by_others(engine: Engine, image: str) -> bool:
    """Our own stale sandboxes and MCP servers go before their images do."""
    users = engine.containers(all=True, filters={"ancestor": image})
    return any({"openclaw.sandbox", SERVER_LABEL}.isdisjoint(container["Labels"] or {}) for container in users)


def remove_images(host: Host, engine: Engine, tags: Iterable[str]) -> None:
    # In this order sandbox images go before their bases.
    for tag in sorted(tags, reverse=True):
        if used_by_others(engine, tag) if host.check_mode else engine.containers(all=True, filters={"ancestor": tag}):
            host.warnings.append(f"The image {tag} stays, because a container uses it.")
        # An untagged image goes with its last child.
        elif find_image(engine, tag) and host.change(f"image {tag}", "present", "absent"):
            engine.remove_image(tag)
