---
# The hosts that `lab up` starts. See docs/lab.md.
openclaw_gateways:
  hosts:
    gateway-a:
      ansible_host: 192.0.2.11
      ansible_user: root
      ansible_port: 22
      ansible_python_interpreter: /usr/bin/python3
    gateway-b:
      ansible_host: 192.0.2.12
      ansible_user: admin
      ansible_port: 2222
      ansible_python_interpreter: /usr/bin/python3

shared_vps:
  hosts:
    vps:
      ansible_host: 192.0.2.13
      ansible_user: root
      ansible_port: 22
      ansible_python_interpreter: /usr/bin/python3
