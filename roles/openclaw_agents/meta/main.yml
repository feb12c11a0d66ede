---
galaxy_info:
  author: The clawfleet.sandbox maintainers
  description: Prepare agents' keys, workspaces and entries on a gateway
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
  platforms:
    - name: Debian
      versions: [bookworm, trixie]
dependencies: []
