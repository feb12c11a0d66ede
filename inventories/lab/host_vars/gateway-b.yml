---
# A uid that no base image has a passwd entry for.
openclaw_uid: 1234
openclaw_gateway_token: lab-planted-gateway-token-0123456789abcdef
openclaw_agents:
  archivist:
    identity: {name: Archivist, emoji: "📚"}
    vps: vps
    discord: "{{ lab_discord['archivist'] if lab_bots | bool else none }}"
