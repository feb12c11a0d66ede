---
# Faults are planted and mended with no controller running, and each host tells of its own.
ansible:
  playbooks:
    create: ../shared/create_built.yml
scenario:
  test_sequence: [create, verify, destroy]
