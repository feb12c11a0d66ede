---
# Runs that are killed, and things that fail under a run. The tests start from a bare host, and run in order.
scenario:
  test_sequence: [create, verify, destroy]
