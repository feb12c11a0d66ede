---
openclaw_agents:
  main:
    sandbox: false
    talks_to: [scout]
    discord: "{{ lab_discord['main'] if lab_bots | bool else none }}"
  scout:
    identity: {name: Scout, emoji: "📦"}
    sandbox: {memory: 1.5g, packages: [tree]}
    vps: vps
    talks_to: [main, archivist@gateway-b]
    discord: "{{ lab_discord['scout'] if lab_bots | bool else none }}"
  # A neighbour for scout, with the one bridge that scout lacks.
  clerk:
    gateway_bridge: true
