---
# A fleet that a release built, and that has been in use, is taken over by this code. The tests start from bare hosts.
scenario:
  test_sequence: [create, verify, destroy]
