---
# Credentials that a sandbox can use and cannot read, against a git server on the decoy internet.
ansible:
  playbooks:
    create: ../shared/create_solo.yml
scenario:
  test_sequence: [create, verify, destroy]
