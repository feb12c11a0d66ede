---
argument_specs:
  main:
    short_description: Build sandbox images, each tagged by its content
    description:
      - >-
        Needs a running Docker engine and the gateway's user. The tags are left in C(sandbox_image_result.tags).
    options:
      sandbox_image_list:
        description: The C(images) of M(clawfleet.sandbox.sandbox_image), each a C(name) and what to put in it.
        type: list
        elements: dict
        default: [{name: default}]
      sandbox_image_base:
        description: The image to start from. Add C(@sha256:...) to pin it.
        type: str
        default: "debian:trixie-slim"
      sandbox_image_bootstrap:
        description: Make the base from Debian's packages, with no registry.
        type: bool
        default: false
      sandbox_image_suite:
        description: The Debian release to bootstrap.
        type: str
        default: trixie
      sandbox_image_apt_mirror:
        description: A Debian mirror for the images.
        type: str
      sandbox_image_pip_index:
        description: A package index in place of PyPI.
        type: str
      sandbox_image_npm_registry:
        description: A registry in place of npm's.
        type: str
      sandbox_image_refresh:
        description: Any label, such as a date. A new one gives new images, with Debian's updates.
        type: raw
      sandbox_image_user:
        description: The gateway's user. By default C(openclaw_user), or V(openclaw).
        type: str
      sandbox_image_fleet:
        description: The owner's name in the mark on what the role makes. By default C(fleet_name), or V(fleet).
        type: str
