---
galaxy_info:
  author: The clawfleet.sandbox maintainers
  description: Build sandbox images, each tagged by its content
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
  platforms:
    - name: Debian
      versions: [bookworm, trixie]
dependencies: []
