---
# What an agent is given: its tools, its visitors and its answers. The test files run in order.
ansible:
  playbooks:
    create: ../shared/create_built.yml
scenario:
  test_sequence: [create, converge, verify, destroy]
