---
# Keys and tokens are rotated in a built fleet, in runs that are partial, cut off and whole.
ansible:
  playbooks:
    create: ../shared/create_built.yml
scenario:
  test_sequence: [create, converge, verify, destroy]
