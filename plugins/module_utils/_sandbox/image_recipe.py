"""What goes into a sandbox image, and the tag that follows from it. Pure, and shared with the plan."""

from __future__ import annotations

import json
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .._core.errors import HostError
from .._core.names import IMAGE, LABEL, PACKAGE, SSH_MOUNT, SUITE, URL, Form, digest, require
from . import image_browser, image_installs
from .dockerfile import apt_install, run, write

DEFAULT_BASE = "debian:trixie-slim"
DEFAULT_SUITE = "trixie"
BASE_PACKAGES = ("bash", "ca-certificates", "curl", "git", "jq", "openssh-client", "python3", "ripgrep")
# The same for all of a gateway's images.
SOURCES = ("base", "bootstrap", "suite", "apt_mirror", "pip_index", "npm_registry", "refresh")
_BOUND = r"([=!<>~]=|[<>])[\w.*+!]+"
PIP_PACKAGE = Form(rf"[A-Za-z0-9][\w.-]*(\[[\w,.-]+\])?({_BOUND}(,{_BOUND})*)?", "a PyPI name, such as httpx==0.28.1")
NPM_PACKAGE = Form(r"(@[a-z0-9][\w.-]*/)?[A-Za-z0-9][\w.-]*(@[\w.^~+-]+)?", "an npm name, such as typescript@5")
AUTHORITIES, LENT_AUTHORITIES = "/etc/ssl/certs/ca-certificates.crt", "mirror-authorities.crt"
# Docker reads lines of up to 64 KiB, and JSON spends up to 12 bytes on a character.
MAX_STEP = 5000
# What OpenClaw runs in a sandbox, by what it is for.
_NEEDS = {
    "sleep infinity, which keeps a sandbox running": "sleep infinity & sleep 1; kill $!",
    "python3, with which OpenClaw writes files": "python3 -c 'import os, secrets'",
    "stat -c and readlink -f, with which OpenClaw reads files": "stat -c %F / && readlink -n -f /",
}


@dataclass(frozen=True)
class Recipe:
    packages: tuple[str, ...] = ()
    base: str = DEFAULT_BASE
    bootstrap: bool = False
    suite: str = DEFAULT_SUITE
    apt_mirror: str | None = None
    pip_index: str | None = None
    npm_registry: str | None = None
    refresh: str | None = None
    pip: tuple[str, ...] = ()
    npm: tuple[str, ...] = ()
    steps: tuple[str, ...] = ()
    # The user's own, in place of the base and its common packages.
    image: str | None = None
    needs_ssh: bool = False
    installs: bool = False
    browser: bool = False

    def __post_init__(self) -> None:
        require(IMAGE, self.base, "base")
        require(SUITE, self.suite, "suite")
        optional = {"apt_mirror": URL, "pip_index": URL, "npm_registry": URL, "refresh": LABEL, "image": IMAGE}
        for option, form in optional.items():
            if value := getattr(self, option):
                require(form, value, option)
        for option, form in {"packages": PACKAGE, "pip": PIP_PACKAGE, "npm": NPM_PACKAGE}.items():
            for package in getattr(self, option):
                require(form, package, f"Each of {option}")
        if any(len(step) > MAX_STEP or "\0" in step for step in self.steps):
            raise HostError(f"Each of steps must be text of at most {MAX_STEP} characters.")

    @classmethod
    def of(cls, sources: Mapping[str, Any], item: Mapping[str, Any]) -> Recipe:
        """`item` is one of the sandbox_image module's images."""
        lists: dict[str, Any] = {key: tuple(item.get(key) or ()) for key in ("packages", "pip", "npm", "steps")}
        switches: dict[str, Any] = {key: bool(item.get(key)) for key in ("needs_ssh", "installs", "browser")}
        return cls(**{key: sources[key] for key in SOURCES}, **lists, **switches, image=item.get("image"))

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any], item: Mapping[str, Any]) -> Recipe:
        return cls.of({key: settings[f"sandbox_image_{key}"] for key in SOURCES}, item)

    @property
    def bootstraps(self) -> bool:
        return self.bootstrap and not self.image

    @property
    def base_image(self) -> str:
        if self.bootstraps:
            return f"clawfleet-base:{self.suite}-{digest(self.apt_mirror or '', 12)}"
        return self.image or self.base

    @property
    def https_mirror(self) -> bool:
        return not self.image and (self.apt_mirror or "").startswith("https:")

    @property
    def tag(self) -> str:
        """The user's ids are build arguments, not part of the tag, so a plan can name the image offline."""
        return f"clawfleet-{'browser' if self.browser else 'sandbox'}:{digest(self.dockerfile(), 16)}"

    def _mirror_trust(self) -> list[str]:
        """A slim base has no authorities, and would need the mirror to get them. So apt takes the host's too."""
        path, server = f"/etc/apt/{LENT_AUTHORITIES}", (self.apt_mirror or "").split("/")[2].partition(":")[0]
        setting = f'Acquire::https::{server}::CaInfo "{path}";\n'
        return [
            f"COPY {LENT_AUTHORITIES} {path}",
            run(f"[ ! -e {AUTHORITIES} ] || cat {AUTHORITIES} >>{path}"),
            write("/etc/apt/apt.conf.d/10clawfleet-mirror", setting),
        ]

    def _common(self) -> list[str]:
        """These layers are shared by all images that start from the base."""
        steps = []
        if self.apt_mirror and not self.bootstrap:
            steps.append(
                "RUN . /etc/os-release && rm -f /etc/apt/sources.list.d/* "
                f'&& echo "deb {self.apt_mirror} $VERSION_CODENAME main" > /etc/apt/sources.list'
            )
        if self.refresh:
            steps.append(
                "RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get dist-upgrade --yes "
                "--no-install-recommends && rm -rf /var/lib/apt/lists/*"
            )
        return [*steps, apt_install(BASE_PACKAGES)]

    def _debian_packages(self) -> list[str]:
        tools = {
            *(image_browser.PACKAGES if self.browser else ()),
            *(image_installs.PACKAGES if self.installs else ()),
            # The user's own image may have these from elsewhere.
            *(["python3-pip"] if self.pip and not self.image else []),
            *(["npm"] if self.npm and not self.image else []),
        }
        extras = set(self.packages) - tools - set(() if self.image else BASE_PACKAGES)
        return [apt_install(sorted(layer)) for layer in (tools, extras) if layer]

    def _other_packages(self) -> list[str]:
        """The variables also serve what the agent installs. Its home is the workspace, which is no place for caches."""
        steps = []
        if self.pip or self.installs:
            steps.append("ENV PIP_BREAK_SYSTEM_PACKAGES=1 PIP_ROOT_USER_ACTION=ignore PIP_NO_CACHE_DIR=1")
            if index := self.pip_index:
                plain = f" PIP_TRUSTED_HOST={index.split('/')[2]}" if index.startswith("http:") else ""
                steps.append(f"ENV PIP_INDEX_URL={index}{plain}")
        if self.npm or self.installs:
            registry = f" NPM_CONFIG_REGISTRY={self.npm_registry}" if self.npm_registry else ""
            steps.append(f"ENV NPM_CONFIG_CACHE=/tmp/npm NPM_CONFIG_UPDATE_NOTIFIER=false{registry}")
        if self.pip:
            steps.append(f"RUN python3 -m pip install {shlex.join(sorted(set(self.pip)))}")
        if self.npm:
            steps.append(f"RUN npm install --global {shlex.join(sorted(set(self.npm)))} && rm -rf /tmp/npm")
        return steps

    def _checks(self) -> list[str]:
        needs = {**_NEEDS, **({"ssh, for the VPS": "ssh -V"} if self.needs_ssh else {})}
        lines = (f'({test}) >/dev/null 2>&1 || lacks="$lacks {what}."' for what, test in needs.items())
        verdict = '[ -z "$lacks" ] || { echo "The image lacks:$lacks"; exit 1; }'
        return [run("; ".join(["lacks=", *lines, verdict, "mkdir -p /etc/ssh/ssh_config.d"])), "ENTRYPOINT []"]

    def dockerfile(self, *, lending: bool = False) -> str:
        """`lending` is for a build that has the host's authorities. They are the way to the mirror, not in the tag."""
        steps = [
            f"FROM {self.base_image}",
            "USER root",
            # No cached layer outlives a change here.
            *([f"RUN : refreshed {self.refresh}"] if self.refresh else []),
            *(self._mirror_trust() if lending else []),
            *([] if self.image else self._common()),
            *self._debian_packages(),
            *self._other_packages(),
            *map(run, self.steps),
            *(self._checks() if self.image else []),
            *(image_browser.steps() if self.browser else []),
            f"RUN echo 'Include {SSH_MOUNT}/config' > /etc/ssh/ssh_config.d/clawfleet.conf",
            "ARG SANDBOX_UID",
            "ARG SANDBOX_GID",
            # ssh refuses to run under a uid that has no passwd entry.
            'RUN sed -i "/^[^:]*:[^:]*:$SANDBOX_UID:/d" /etc/passwd '
            '&& echo "sandbox:x:$SANDBOX_UID:$SANDBOX_GID::/workspace:/bin/bash" >> /etc/passwd '
            '&& { getent group "$SANDBOX_GID" || echo "sandbox:x:$SANDBOX_GID:" >> /etc/group; }',
            *(image_installs.steps() if self.installs else []),
            "USER $SANDBOX_UID:$SANDBOX_GID",
            f"CMD {json.dumps([image_browser.START_PATH] if self.browser else ['sleep', 'infinity'])}",
        ]
        return "\n".join(steps) + "\n"
