---
# A gateway that was built by hand on spare-1 is imported, refused, put back and taken over.
scenario:
  test_sequence: [create, verify, destroy]
