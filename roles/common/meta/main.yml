---
galaxy_info:
  author: The clawfleet.sandbox maintainers
  description: Inspect the host once, and install packages for the other roles
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
  platforms:
    - name: Debian
      versions: [bookworm, trixie]
dependencies: []
