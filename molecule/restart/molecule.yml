---
# A built fleet through restarts, and run from an installed collection.
scenario:
  test_sequence: [create, converge, verify, destroy]
