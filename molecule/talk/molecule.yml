---
# Who can reach whom: between agents, across gateways and on Discord. The test files run in order.
ansible:
  playbooks:
    create: ../shared/create_built.yml
scenario:
  test_sequence: [create, converge, verify, destroy]
