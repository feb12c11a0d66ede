---
argument_specs:
  main:
    short_description: Inspect the host once, and install packages for the other roles
    description:
      - >-
        Internal to this collection.
    options:
      common_packages:
        description: The packages that the calling role needs.
        type: list
        elements: str
        default: []
      common_lock_timeout:
        description: Seconds to wait for apt's lock. By default C(fleet_apt_lock_timeout), or 600.
        type: int
