---
# Escape attempts against decoys, verify.yml with each guard removed, and revoking. The test files run in order.
scenario:
  test_sequence: [create, converge, verify, destroy]
