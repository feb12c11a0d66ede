---
tailscale_tags: [tag:clawfleet-gateway]
