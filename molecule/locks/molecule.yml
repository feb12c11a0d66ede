---
# Locks, releases and plugins. The tests start from bare hosts, and build gateway-a on the earlier release.
scenario:
  test_sequence: [create, verify, destroy]
