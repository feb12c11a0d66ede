---
# Nothing stays broken: what is damaged, stuck or crashing is named, and mended. The test files run in order.
ansible:
  playbooks:
    create: ../shared/create_built.yml
scenario:
  test_sequence: [create, converge, verify, destroy]
