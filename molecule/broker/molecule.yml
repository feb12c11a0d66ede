---
# Docker through the broker: what works, what is refused, and switching to it and back.
ansible:
  playbooks:
    create: ../shared/create_solo.yml
scenario:
  test_sequence: [create, verify, destroy]
