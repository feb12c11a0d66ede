---
- name: Ask Discord whether the bots can work
  clawfleet.sandbox.discord_bot_info:
    bots: "{{ __fleet_plan['gateway']['bots'] }}"
    tokens: "{{ __openclaw_planned_secrets }}"
    api_url: "{{ __fleet_plan['gateway']['environment']['DISCORD_API_URL'] | default(omit) }}"
    on_fault: "{{ __fleet_settings['discord_check'] }}"
  when:
    - __fleet_is_gateway and __fleet_plan['gateway']['bots'] | length > 0
    - __fleet_settings['discord_check'] != 'skip'
  tags: [gateways]

- name: Have an installed OpenClaw judge the config before anything changes
  ansible.builtin.import_role:
    name: clawfleet.sandbox.openclaw
    tasks_from: rehearse
  when:
    - common_host['user'] is not none
    - fleet_survey_result['steps']['openclaw_gateway_result']['error'] | default(true) is not none
  tags: [gateways]

- name: Try the renames out before anything changes
  clawfleet.sandbox.openclaw_rename:
    agents: "{{ __fleet_plan['gateway']['renames'] }}"
    user: "{{ openclaw_user }}"
  check_mode: true
  diff: false
  changed_when: false
  when: __fleet_is_gateway and __fleet_plan['gateway']['renames'] | length > 0
  tags: [gateways]

- name: Join the tailnet
  ansible.builtin.import_role:
    name: clawfleet.sandbox.tailscale
  tags: [always]

- name: Prepare the shared VPS
  when: __fleet_is_vps
  tags: [vps]
  block:
    - name: Set up the firewall, unless the gateway's tasks will
      ansible.builtin.import_role:
        name: clawfleet.sandbox.ufw
        tasks_from: firewall
      when: not __fleet_is_gateway

    - name: Serve agents
      ansible.builtin.import_role:
        name: clawfleet.sandbox.shared_vps
        tasks_from: sshd

- name: Make the key for links to other gateways
  ansible.builtin.import_role:
    name: clawfleet.sandbox.gateway_link
    tasks_from: key
  when: __fleet_is_gateway and __fleet_plan['gateway']['link']['peers'] | length > 0
  tags: [gateways]
