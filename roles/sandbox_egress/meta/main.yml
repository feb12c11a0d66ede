---
galaxy_info:
  author: The clawfleet.sandbox maintainers
  description: Give sandboxes a proxy to the domains that they may reach
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
  platforms:
    - name: Debian
      versions: [bookworm, trixie]
dependencies: []
