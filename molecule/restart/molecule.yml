---
# A built fleet through restarts, and run from an installed collection.
ansible:
  playbooks:
    create: ../shared/create_built.yml
scenario:
  test_sequence: [create, converge, verify, destroy]
