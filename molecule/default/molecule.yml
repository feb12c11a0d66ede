---
# One pass through a fleet's life. The test files run in order, and the last one tears the fleet down.
scenario:
  test_sequence: [create, check, converge, idempotence, verify, destroy]
