---
# The fleet on the real Headscale, which enforces the policy that plan.yml writes.
scenario:
  test_sequence: [create, verify, destroy]
