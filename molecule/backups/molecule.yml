---
# Hosts that back themselves up to an S3 server, and a gateway that is restored from there. The test files run in order.
ansible:
  playbooks:
    create: ../shared/create_built.yml
scenario:
  test_sequence: [create, verify, destroy]
