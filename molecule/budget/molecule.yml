---
# Budgets: what is counted, where a turn is stopped, and what status and verify say of it.
ansible:
  playbooks:
    create: ../shared/create_solo.yml
scenario:
  test_sequence: [create, verify, destroy]
