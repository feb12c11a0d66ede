---
openclaw_agents:
  main:
    sandbox: false
    talks_to: [scout]
    discord: {token: OTAwMDAwMDAwMDAwMDAwMDAx.lab-planted.one, guilds: [home]}
  scout:
    identity: {name: Scout, emoji: "📦"}
    sandbox: {memory: 1.5g, packages: [tree]}
    vps: vps
    talks_to: [main, archivist@gateway-b]
    discord: {token: OTAwMDAwMDAwMDAwMDAwMDAy.lab-planted.one, guilds: [commons]}
  # A neighbour for scout, with the one bridge that scout lacks.
  clerk:
    gateway_bridge: true
