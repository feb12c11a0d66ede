---
fleet_name: lab
openclaw_docker: broker
openclaw_model: scripted/model
openclaw_providers:
  scripted:
    api_key: "{{ lab_model_key }}"
    base_url: "{{ lab_model_url }}"
    models: [{id: model, contextWindow: 200000, maxTokens: 4096}]
# Tests look for `lab-planted` in output, to show that no secret gets there.
lab_model_key: lab-planted-model-key-one

discord_guilds:
  home: {id: 200000000000000001, users: [100000000000000001]}
  commons: {id: 200000000000000002, shared: true}
# Off unless asked for, because the Discord plugin adds half a minute to each start of a gateway.
lab_bots: false
lab_discord:
  main: {token: OTAwMDAwMDAwMDAwMDAwMDAx.lab-planted.one, guilds: [home]}
  scout: {token: OTAwMDAwMDAwMDAwMDAwMDAy.lab-planted.one, guilds: [commons]}
  archivist: {token: OTAwMDAwMDAwMDAwMDAwMDAz.lab-planted.one, guilds: [commons]}
