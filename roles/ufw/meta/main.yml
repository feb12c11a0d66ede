---
galaxy_info:
  author: The clawfleet.sandbox maintainers
  description: Deny incoming traffic by default, without locking anyone out
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
  platforms:
    - name: Debian
      versions: [bookworm, trixie]
dependencies: []
