#!/usr/bin/python
# GNU General Public License v3.0 or later (see COPYING)

from __future__ import annotations

DOCUMENTATION = r"""
module: sandbox_image
short_description: Build sandbox images, each tagged by its content
version_added: 0.1.0
author: The clawfleet.sandbox maintainers (!UNKNOWN)
description:
  - >-
    An image holds bash, ca-certificates, curl, git, jq, openssh-client, python3 and ripgrep, the extra packages,
    and a passwd entry for the gateway's user.
  - Its tag is a digest of its Dockerfile, so equal images are built once, and any change gives a new tag.
requirements:
  - python3-docker
  - mmdebstrap and debian-archive-keyring, with O(bootstrap=true)
extends_documentation_fragment:
  - clawfleet.sandbox._common
  - clawfleet.sandbox._common.state
  - clawfleet.sandbox._common.fleet
  - clawfleet.sandbox._common.exclusive
options:
  <<: &item
    name: {description: The key under which the image's tag is returned., type: str}
    packages: {description: Extra Debian packages., type: list, elements: str, default: []}
    pip: {description: Python packages., type: list, elements: str, default: []}
    npm: {description: Global npm packages., type: list, elements: str, default: []}
    steps: {description: Shell commands that root runs after the packages., type: list, elements: str, default: []}
    image:
      description: >-
        Your own image, in place of O(base) and the common packages. It is pulled if missing, and the build fails if
        it lacks what OpenClaw needs.
      type: str
    needs_ssh: {description: O(image) must also have C(ssh)., type: bool, default: false}
    installs:
      description: Give the system folders to O(user), and add pip, npm and a C(sudo) that is C(fakeroot).
      type: bool
      default: false
    browser: {description: Make the Chromium image for OpenClaw's sandboxed browser., type: bool, default: false}
  images:
    description: A list of images, in place of O(name).
    type: list
    elements: dict
    suboptions:
      <<: *item
      state:
        description: Overrides O(state) for this item.
        type: str
        choices: [present, absent]
  user:
    description: The gateway's user, whose uid and gid sandboxes run as.
    type: str
    default: openclaw
  base:
    description: The Debian or Ubuntu image to start from. It is pulled if missing. Add C(@sha256:...) to pin it.
    type: str
    default: debian:trixie-slim
  bootstrap:
    description: Make the base with C(mmdebstrap) from signed Debian packages, in place of O(base). Needs no registry.
    type: bool
    default: false
  suite:
    description: The Debian release to bootstrap.
    type: str
    default: trixie
  apt_mirror:
    description:
      - A Debian mirror for the bootstrap and the packages.
      - For an C(https) one, apt in the image also trusts the certificate authorities that the host does.
    type: str
  pip_index:
    description: The URL of a package index in place of PyPI.
    type: str
  npm_registry:
    description: The URL of a registry in place of npm's.
    type: str
  refresh:
    description: Any label, such as a date. A new one gives new images, with Debian's updates.
    type: str
"""

EXAMPLES = r"""
- name: Build an image with ffmpeg
  clawfleet.sandbox.sandbox_image:
    name: scout
    packages: [ffmpeg]
  register: built
"""

RETURN = r"""
changes:
  description: The subject of each change.
  returned: always
  type: list
  elements: str
tags:
  description: Each image's tag, by name.
  returned: success
  type: dict
unlisted:
  description: This fleet's images that were not listed, and that only OpenClaw's sandboxes use, if anything does.
  returned: success
  type: list
  elements: str
"""

from ..module_utils._backends.sandbox_image import ARGUMENT_SPEC, apply
from ..module_utils._system.module import run_module


def main() -> None:
    run_module(ARGUMENT_SPEC, apply)


if __name__ == "__main__":
    main()
