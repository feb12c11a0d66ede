---
# Every setting is in docs/inventory.md. Secrets go in vault.yml beside this file:
#   ansible-vault create group_vars/all/vault.yml
# with the keys vault_anthropic_key and vault_tailscale_key.

# Marks all that this fleet makes. Choose it now: a new name needs a teardown.
# Two owners who share a VPS must use different names.
fleet_name: ours

# The gateway gets its sandboxes from a broker, so that a flaw in OpenClaw is not root on the host.
openclaw_docker: broker

openclaw_model: anthropic/claude-sonnet-5
openclaw_providers:
  anthropic:
    api_key: "{{ vault_anthropic_key }}"

# A reusable auth key with no tag, or a key or OAuth client secret with the one tag tag:FLEET_NAME-join.
# Hosts that have joined need none. For Headscale, see docs/tailnet.md.
tailscale_auth_key: "{{ vault_tailscale_key | default(none) }}"
# A tag for each host lets the tailnet's policy tell them apart. Tags take letters, digits and hyphens.
tailscale_tags: ["tag:{{ fleet_name }}-{{ inventory_hostname | lower | regex_replace('[^a-z0-9]', '-') }}"]
