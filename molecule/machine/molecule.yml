---
# A gateway and the VPS on kernels of their own, under QEMU. The test files run in order.
ansible:
  playbooks:
    create: create.yml
scenario:
  test_sequence: [create, verify, destroy]
