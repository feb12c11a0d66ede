---
# For people. Agents have an sshd of their own.
tailscale_ssh: true
