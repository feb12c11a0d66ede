---
namespace: clawfleet
name: sandbox
version: 0.3.0
readme: README.md
authors:
  - The clawfleet.sandbox maintainers
description: Build a fleet of sandboxed OpenClaw agents that talk, share a VPS, and reach nothing else.
license:
  - GPL-3.0-or-later
# A placeholder, because Galaxy refuses a collection that has none. Replace it before publishing.
repository: https://example.org/clawfleet/sandbox
tags: [ai, security, linux, infrastructure, docker, tailscale]
dependencies: {}
build_ignore:
  - .*
  - "*.tar.gz"
  - "*/__pycache__"
  - Makefile
  - ansible.cfg
  - benchmarks
  - collections
  - inventories/lab
  - molecule
  - plan
  - pyproject.toml
  - report
  - requirements-dev.txt
  - requirements-galaxy.txt
  - requirements-unit.txt
  - site.yml
  # tests/config.yml ships, for whoever runs ansible-test on the release.
  - tests/harness
  - tests/lab
  - tests/unit
  - tools
