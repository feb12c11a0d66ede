---
# Skill sandboxes, built and run on a spare host. The fleet plays no part.
scenario:
  test_sequence: [create, verify, destroy]
