---
openclaw_agents:
  main:
    # Yours alone: its commands run on the host, where it is as good as root.
    sandbox: false
    model: {primary: anthropic/claude-opus-5, fallbacks: [anthropic/claude-sonnet-5]}
    talks_to: [scout]
  scout:
    identity: {name: Scout, emoji: "📦"}
    sandbox: {memory: 1536m, packages: [tree]}
    vps: vps
    # What scout says to main goes to a front agent with no tools. Read it with `openclaw inbox`.
    talks_to: [main, archivist@gateway-b]
