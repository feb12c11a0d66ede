---
galaxy_info:
  author: The clawfleet.sandbox maintainers
  description: Run Docker, with an internal network for each agent
  license: GPL-3.0-or-later
  min_ansible_version: "2.19"
  platforms:
    - name: Debian
      versions: [bookworm, trixie]
dependencies: []
