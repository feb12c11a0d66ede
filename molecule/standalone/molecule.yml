---
# Roles and modules used alone, on hosts that someone else has set up. The tests start from bare hosts.
scenario:
  test_sequence: [create, verify, destroy]
