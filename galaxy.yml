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
  - requirements-unit.txt
  - site.yml
  - tests
  - tools
