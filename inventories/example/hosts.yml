---
# Put your servers' addresses here. Log in as root, or as a user who may sudo (with -K, if that takes a password).
openclaw_gateways:
  hosts:
    gateway-a: {ansible_host: 203.0.113.10, ansible_user: root}
    gateway-b: {ansible_host: 203.0.113.11, ansible_user: root}
shared_vps:
  hosts:
    vps: {ansible_host: 203.0.113.12, ansible_user: root}
