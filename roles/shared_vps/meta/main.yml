---
galaxy_info:
  author: The clawfleet.sandbox maintainers
  description: Give agents accounts and a shared folder on a VPS, over the tailnet
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
  platforms:
    - name: Debian
      versions: [bookworm, trixie]
dependencies: []
