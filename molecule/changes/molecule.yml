---
# A built fleet meets changes to its inventory, mistakes and outages.
ansible:
  playbooks:
    create: ../shared/create_built.yml
scenario:
  test_sequence: [create, converge, verify, destroy]
