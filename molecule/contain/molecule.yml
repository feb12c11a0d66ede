---
# Escape attempts against decoys, verify.yml with each guard removed, and revoking. The test files run in order.
ansible:
  playbooks:
    create: ../shared/create_built.yml
scenario:
  test_sequence: [create, converge, verify, destroy]
