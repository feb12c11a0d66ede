---
# Put your server's address here. Log in as root, or as a user who may sudo (with -K, if that takes a password).
openclaw_gateways:
  hosts:
    server: {ansible_host: 203.0.113.10, ansible_user: root}
