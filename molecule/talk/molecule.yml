---
# Who can reach whom: between agents, across gateways and on Discord. The test files run in order.
scenario:
  test_sequence: [create, converge, verify, destroy]
