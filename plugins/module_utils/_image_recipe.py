"""What goes into a sandbox image, and the tag that follows from it. Pure, and shared with the plan."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ._names import IMAGE, PACKAGE, SSH_MOUNT, SUITE, URL, digest, require

DEFAULT_BASE = "debian:trixie-slim"
DEFAULT_SUITE = "trixie"
BASE_PACKAGES = ("bash", "ca-certificates", "curl", "git", "jq", "openssh-client", "python3", "ripgrep")


@dataclass(frozen=True)
class Recipe:
    packages: tuple[str, ...] = ()
    base: str = DEFAULT_BASE
    bootstrap: bool = False
    suite: str = DEFAULT_SUITE
    apt_mirror: str | None = None

    def __post_init__(self) -> None:
        require(IMAGE, self.base, "base")
        require(SUITE, self.suite, "suite")
        if self.apt_mirror:
            require(URL, self.apt_mirror, "apt_mirror")
        for package in self.packages:
            require(PACKAGE, package, "Each of packages")

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any], packages: Iterable[str]) -> Recipe:
        keys = ("base", "bootstrap", "suite", "apt_mirror")
        return cls(tuple(packages), *(settings[f"sandbox_image_{key}"] for key in keys))

    @property
    def base_image(self) -> str:
        if self.bootstrap:
            return f"clawfleet-base:{self.suite}-{digest(self.apt_mirror or '', 12)}"
        return self.base

    @property
    def tag(self) -> str:
        """The user's ids are build arguments, not part of the tag, so a plan can name the image offline."""
        return f"clawfleet-sandbox:{digest(self.dockerfile(), 16)}"

    def dockerfile(self) -> str:
        steps = [f"FROM {self.base_image}", "USER root"]
        if self.apt_mirror and not self.bootstrap:
            steps.append(
                "RUN . /etc/os-release && rm -f /etc/apt/sources.list.d/* "
                f'&& echo "deb {self.apt_mirror} $VERSION_CODENAME main" > /etc/apt/sources.list'
            )
        # The common packages get a layer of their own, which all images share.
        extras = tuple(sorted(set(self.packages) - set(BASE_PACKAGES)))
        steps += [
            "RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends "
            f"{' '.join(packages)} && rm -rf /var/lib/apt/lists/*"
            for packages in (BASE_PACKAGES, extras)
            if packages
        ]
        steps += [
            f"RUN echo 'Include {SSH_MOUNT}/config' > /etc/ssh/ssh_config.d/clawfleet.conf",
            "ARG SANDBOX_UID",
            "ARG SANDBOX_GID",
            # ssh refuses to run under a uid that has no passwd entry.
            'RUN sed -i "/^[^:]*:[^:]*:$SANDBOX_UID:/d" /etc/passwd '
            '&& echo "sandbox:x:$SANDBOX_UID:$SANDBOX_GID::/workspace:/bin/bash" >> /etc/passwd '
            '&& { getent group "$SANDBOX_GID" || echo "sandbox:x:$SANDBOX_GID:" >> /etc/group; }',
            "USER $SANDBOX_UID:$SANDBOX_GID",
            'CMD ["sleep", "infinity"]',
        ]
        return "\n".join(steps) + "\n"
