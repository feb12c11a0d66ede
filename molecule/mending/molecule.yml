---
# Nothing stays broken: what is damaged, stuck or crashing is named, and mended. The test files run in order.
scenario:
  test_sequence: [create, converge, verify, destroy]
