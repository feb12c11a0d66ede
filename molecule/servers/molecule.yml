---
# The servers of docs/servers.md: Oracle's rules, no memory cgroup, sudo-rs, NAT, and an https mirror.
ansible:
  playbooks:
    create: ../shared/create_solo.yml
scenario:
  test_sequence: [create, verify, destroy]
