---
galaxy_info:
  author: The clawfleet.sandbox maintainers
  description: Relay ports from Docker networks to the gateway and the VPS
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
  platforms:
    - name: Debian
      versions: [bookworm, trixie]
dependencies: []
