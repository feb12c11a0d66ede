---
# The roles' inputs in a fleet. Each is evaluated only when a task uses it.
__fleet_plan: "{{ lookup('clawfleet.sandbox.host_plan', 'plan') }}"
__fleet_settings: "{{ lookup('clawfleet.sandbox.host_plan', 'settings') }}"
__fleet_in_batches: "{{ lookup('clawfleet.sandbox.rollout')['serial'] | length > 0 }}"

# Derived from the agents.
__openclaw_planned_files:
  config: "{{ lookup('clawfleet.sandbox.host_plan', 'config') }}"
  environment: "{{ __fleet_plan['gateway']['environment'] }}"
  pair_tokens: "{{ __fleet_plan['gateway']['link']['pair_tokens'] }}"
__openclaw_planned_secrets: >-
  {{ openclaw_agents | clawfleet.sandbox.discord_tokens if __fleet_plan['gateway']['bots'] else {} }}
__openclaw_accepted: "{{ fleet_survey_result['steps']['openclaw_gateway_result']['accepted'] | default(none) }}"
docker_agent_networks: "{{ __fleet_plan['gateway']['networks'] }}"
gateway_link_address: "{{ tailscale_result['address'] }}"
gateway_link_fenced: true
gateway_link_gateway_port: "{{ __fleet_plan['gateway']['config']['gateway']['port'] }}"
gateway_link_peers: "{{ lookup('clawfleet.sandbox.host_plan', 'peers') }}"
gateway_link_port: "{{ __fleet_settings['fleet_link_port'] }}"
openclaw_agents_entries: []
openclaw_agents_ssh: "{{ lookup('clawfleet.sandbox.host_plan', 'ssh') }}"
openclaw_agents_workspaces: "{{ lookup('clawfleet.sandbox.host_plan', 'workspaces') }}"
openclaw_fenced: true
sandbox_egress_agents: "{{ lookup('clawfleet.sandbox.host_plan', 'proxies') }}"
sandbox_egress_deny: "{{ __fleet_plan['gateway']['own_addresses'] }}"
sandbox_egress_port: "{{ __fleet_settings['fleet_egress_port'] }}"
sandbox_image_list: "{{ __fleet_plan['gateway']['images'] }}"
shared_vps_accounts: "{{ lookup('clawfleet.sandbox.host_plan', 'accounts') }}"
shared_vps_exclusive: true
socat_bridges_exclusive: true
socat_bridges_fenced: true
socat_bridges_list: "{{ lookup('clawfleet.sandbox.host_plan', 'bridges') }}"
tailscale_expect_tags: "{{ 'gateway' in __fleet_plan }}"
ufw_fence_link: "{{ lookup('clawfleet.sandbox.host_plan', 'fence_link') }}"
ufw_fence_names: "{{ __fleet_plan['gateway']['interfaces'] }}"
ufw_fence_proxy: "{{ __fleet_plan['gateway']['proxies'] | length > 0 }}"
ufw_fence_openings: "{{ __fleet_plan['gateway']['openings'] }}"
ufw_rules: "{{ lookup('clawfleet.sandbox.host_plan', 'rules') }}"

# The inventory's own settings, as they were read: defaults for empty values, lists for lone strings, and so on.
docker_network_pool: "{{ __fleet_settings['docker_network_pool'] }}"
fleet_apt_lock_timeout: "{{ __fleet_settings['fleet_apt_lock_timeout'] }}"
fleet_name: "{{ __fleet_settings['fleet_name'] }}"
openclaw_adopt: "{{ __fleet_settings['openclaw_adopt'] }}"
openclaw_home: "{{ __fleet_settings['openclaw_home'] }}"
openclaw_node_sha256: "{{ __fleet_settings['openclaw_node_sha256'] }}"
openclaw_node_url: "{{ __fleet_settings['openclaw_node_url'] }}"
openclaw_node_version: "{{ __fleet_settings['openclaw_node_version'] }}"
openclaw_npm_registry: "{{ __fleet_settings['openclaw_npm_registry'] }}"
openclaw_timeout: "{{ __fleet_settings['openclaw_timeout'] }}"
openclaw_uid: "{{ __fleet_settings['openclaw_uid'] }}"
openclaw_user: "{{ __fleet_settings['openclaw_user'] }}"
openclaw_version: "{{ __fleet_settings['openclaw_version'] }}"
sandbox_image_apt_mirror: "{{ __fleet_settings['sandbox_image_apt_mirror'] }}"
sandbox_image_base: "{{ __fleet_settings['sandbox_image_base'] }}"
sandbox_image_bootstrap: "{{ __fleet_settings['sandbox_image_bootstrap'] }}"
sandbox_image_npm_registry: "{{ __fleet_settings['sandbox_image_npm_registry'] }}"
sandbox_image_pip_index: "{{ __fleet_settings['sandbox_image_pip_index'] }}"
sandbox_image_refresh: "{{ __fleet_settings['sandbox_image_refresh'] }}"
sandbox_image_suite: "{{ __fleet_settings['sandbox_image_suite'] }}"
shared_vps_disk_mb: "{{ __fleet_settings['shared_vps_disk_mb'] }}"
shared_vps_egress: "{{ __fleet_settings['shared_vps_egress'] }}"
shared_vps_memory_mb: "{{ __fleet_settings['shared_vps_memory_mb'] }}"
shared_vps_processes: "{{ __fleet_settings['shared_vps_processes'] }}"
shared_vps_port: "{{ __fleet_settings['shared_vps_port'] }}"
shared_vps_workspace: "{{ __fleet_settings['shared_vps_workspace'] }}"
tailscale_accept_dns: "{{ __fleet_settings['tailscale_accept_dns'] }}"
tailscale_apt_key_fingerprint: "{{ __fleet_settings['tailscale_apt_key_fingerprint'] }}"
tailscale_apt_url: "{{ __fleet_settings['tailscale_apt_url'] }}"
tailscale_hostname: "{{ __fleet_settings['tailscale_hostname'] }}"
tailscale_login_server: "{{ __fleet_settings['tailscale_login_server'] }}"
tailscale_ssh: "{{ __fleet_settings['tailscale_ssh'] }}"
tailscale_tags: "{{ __fleet_settings['tailscale_tags'] }}"
tailscale_timeout: "{{ __fleet_settings['tailscale_timeout'] }}"
ufw_allow: "{{ __fleet_settings['ufw_allow'] }}"
ufw_cut_off: "{{ __fleet_settings['ufw_cut_off'] }}"
ufw_ssh_from: "{{ __fleet_settings['ufw_ssh_from'] }}"
