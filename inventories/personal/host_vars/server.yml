---
openclaw_agents:
  assistant:
    telegram:
      token: "{{ vault_telegram }}"
      # Put your own Telegram ID here. The bot hears nobody else.
      dm_users: [1000001]
    files: personas/assistant
    jobs:
      briefing: {cron: "0 7 * * *", timezone: Europe/Berlin, message: Give me my morning briefing., to: telegram}
    # It searches, and reads any public page. Your LAN, your tailnet and the server stay out of its reach.
    web: true
    sandbox: {egress: public}
