---
# One pass through a fleet's life. The test files run in order, and the last one tears the fleet down.
# Its install also goes to the lab's cache, for the scenarios that start from the built fleet.
ansible:
  playbooks:
    converge: ../shared/converge_and_keep.yml
scenario:
  test_sequence: [create, check, converge, idempotence, verify, destroy]
