---
# Installing, browsing, images, shared folders, permissions and elevated exec, on gateway-b. The test files run in order.
scenario:
  test_sequence: [create, converge, verify, destroy]
