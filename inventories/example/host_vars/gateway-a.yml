---
openclaw_agents:
  main:
    # Yours alone: its commands run on the host, where it is as good as root.
    sandbox: false
    model: {primary: anthropic/claude-opus-4-6, fallbacks: [anthropic/claude-sonnet-4-6]}
  scout:
    identity: {name: Scout, emoji: "📦"}
    sandbox: {memory: 1536m, packages: [tree]}
    vps: vps
