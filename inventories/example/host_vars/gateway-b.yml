---
openclaw_agents:
  archivist:
    identity: {name: Archivist, emoji: "📚"}
    vps: vps
