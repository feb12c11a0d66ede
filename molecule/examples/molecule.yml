---
# The example inventories give a first answer, and models work from their names.
scenario:
  test_sequence: [create, verify, destroy]
