---
galaxy_info:
  author: The clawfleet.sandbox maintainers
  description: Link a gateway to others, for their agents' messages
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
  platforms:
    - name: Debian
      versions: [bookworm, trixie]
dependencies: []
