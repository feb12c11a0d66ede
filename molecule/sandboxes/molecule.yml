---
# Installing, browsing, images, shared folders, permissions and elevated exec, on gateway-b. The test files run in order.
ansible:
  playbooks:
    create: ../shared/create_built.yml
scenario:
  test_sequence: [create, converge, verify, destroy]
