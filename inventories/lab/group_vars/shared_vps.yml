---
tailscale_tags: [tag:clawfleet-vps]
tailscale_ssh: true
