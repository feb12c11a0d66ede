---
# What an assistant works with: its files, memory, the web, MCP servers, secrets and the Control UI.
ansible:
  playbooks:
    create: ../shared/create_solo.yml
scenario:
  test_sequence: [create, verify, destroy]
