---
# A built fleet meets changes to its inventory, mistakes and outages.
scenario:
  test_sequence: [create, converge, verify, destroy]
