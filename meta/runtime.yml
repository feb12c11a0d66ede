---
requires_ansible: ">=2.19.0"
plugin_routing:
  filter:
    discord_tokens:
      redirect: clawfleet.sandbox.bot_tokens
