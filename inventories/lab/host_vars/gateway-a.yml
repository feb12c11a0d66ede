---
openclaw_agents:
  main:
    sandbox: false
  scout:
    identity: {name: Scout, emoji: "📦"}
    sandbox: {memory: 1.5g, packages: [tree]}
    vps: vps
  # A neighbour for scout, with the one bridge that scout lacks.
  clerk:
    gateway_bridge: true
