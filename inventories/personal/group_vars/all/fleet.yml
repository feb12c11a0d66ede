---
# docs/first-assistant.md walks through this inventory. Secrets go in vault.yml beside this file:
#   ansible-vault create group_vars/all/vault.yml
# with the keys vault_anthropic_key, vault_brave_key, vault_tailscale_key and vault_telegram.

# Marks all that this fleet makes. Choose it now: a new name needs a teardown.
fleet_name: personal

# The gateway gets its sandboxes from a broker, so that a flaw in OpenClaw is not root on the host.
openclaw_docker: broker

# For a subscription, another provider or Ollama, see docs/models.md.
openclaw_model: anthropic/claude-sonnet-5
openclaw_providers:
  anthropic:
    api_key: "{{ vault_anthropic_key }}"

openclaw_search:
  provider: brave
  api_key: "{{ vault_brave_key }}"

# An auth key. Once the server has joined, it needs none.
tailscale_auth_key: "{{ vault_tailscale_key | default(none) }}"
