"""A fleet in which every step applies and no two settings have the same value, and what its hosts report."""

from __future__ import annotations

import yaml
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.discovered import SURVEY
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.results import Results
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.steps import STEPS
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.survey import survey

from .support import PUBLIC_KEY, sound

RECIPIENT = "age14wgkqxx6nfdp56u99tekc28j276f0dpaj28tsf3nu2wc58v7mexqu7ual9"
EVERY_HOST = f"""
fleet_name: ours
openclaw_model: local/llama
openclaw_providers: {{local: {{api_key: false, base_url: "http://127.0.0.1:2", models: [llama]}}}}
fleet_link_port: 16000
fleet_apt_lock_timeout: 11
tailscale_tags: [one]
tailscale_login_server: https://login.example
tailscale_hostname: box
tailscale_ssh: false
tailscale_accept_dns: true
tailscale_timeout: 12
ufw_allow: [443/tcp]
ufw_cut_off: [25/tcp]
ufw_ssh_from: tailnet
fleet_alerts:
  webhook: https://alerts.example/planted
  telegram: {{token: "1:planted", to: 14, api_url: "https://bots.example"}}
  disk_percent: 85
fleet_backups:
  at: "4:30"
  keep: 13
  encrypt_to: {RECIPIENT}
  upload: {{type: s3, path: bucket, secret_access_key: planted-key, no_head: true}}
"""
GATEWAY = f"""
openclaw_version: 2026.9.5
openclaw_node_version: 24.17.0
openclaw_node_url: https://node.example
openclaw_node_sha256: {"a" * 64}
openclaw_npm_registry: https://npm.example
openclaw_user: claw
openclaw_uid: 1300
openclaw_home: /srv/claw
openclaw_docker: broker
openclaw_adopt: true
openclaw_adopt_accounts: {{whatsapp: {{default: scout}}}}
openclaw_timeout: 14
openclaw_port: 15000
openclaw_environment: {{DISCORD_API_URL: "http://127.0.0.1:1/api"}}
fleet_egress_port: 17000
fleet_egress_deny_nat: false
discord_check: warn
openclaw_config: {{channels: {{telegram: {{apiRoot: "http://127.0.0.1:1"}}}}}}
docker_network_pool: 10.213.0.0/21
sandbox_image_base: debian:bookworm
sandbox_image_bootstrap: true
sandbox_image_suite: bookworm
sandbox_image_apt_mirror: https://apt.example
sandbox_image_pip_index: https://pip.example
sandbox_image_npm_registry: https://images.example
sandbox_image_refresh: today
ansible_host: 192.0.2.7
discord_guilds: {{home: {{id: 200000000000000001, users: [100000000000000001]}}}}
openclaw_agents:
  scout:
    renamed_from: old
    vps: vps
    talks_to: far@other
    sandbox: {{egress: [pypi.org]}}
    discord: {{guilds: home, token: OTAwMDAwMDAwMDAwMDAwMDAx.planted.one}}
    telegram: {{dm_users: 1000001, token: '9:planted'}}
"""
VPS = """
shared_vps_port: 18000
shared_vps_workspace: /srv/shared
shared_vps_egress: public
shared_vps_memory_mb: 190
shared_vps_processes: 200
shared_vps_disk_mb: 210
"""
VARIABLES = {
    name: yaml.safe_load(EVERY_HOST + text)
    for name, text in {"gw": GATEWAY, "other": "openclaw_agents: {far: {talks_to: scout@gw}}", "vps": VPS}.items()
}
PLANS = sound(VARIABLES["gw"], other=VARIABLES["other"], vps=VARIABLES["vps"])
ADDRESSES = {"gw": "100.64.0.1", "other": "100.64.0.2", "vps": "100.64.0.3"}


def seen(host):
    return {
        "distribution": "debian",
        "release": "trixie",
        "programs": ["tailscale"],
        "user": {"uid": 1300, "gid": 1300} if host != "vps" else None,
        "addresses": dict.fromkeys(PLANS["gw"]["gateway"]["interfaces"], "10.213.0.17"),
        "tailnet_address": ADDRESSES[host],
        "link": {"public_key": f"key of {host}", "peers": {}},
        "openclaw_version": PLANS[host]["settings"].get("openclaw_version"),
        "upgrading": False,
        "known_vps": {},
        "proxies": [],
        "residents": [],
        "revoked": {},
        "verified": {},
        "agent_keys": {"scout": PUBLIC_KEY},
        "host_key": PUBLIC_KEY,
    }


def asked(host, **others):
    """The survey's calls on a host. `others` is what hosts have shown, where that is not the usual."""
    found = Results(lambda name: {"common_host": others.get(name, seen(name))}, PLANS.get)
    return survey(found.scene(host), PLANS.get)


def results(*differing, silent=(), found=None, registered=None, **options):
    """After a survey in which the steps in `differing`, each as STEP@HOST, had `found`."""

    def variables_of(host):
        steps = {name: {"changes": [], "error": None} for name in asked(host)}
        for step in (STEPS[name.partition("@")[0]] for name in differing if name.endswith(f"@{host}")):
            steps[step.register] |= found or {"changes": ["something"]}
        own = {"common_host": seen(host), SURVEY: {"steps": steps}, **(registered or {}).get(host, {})}
        return {} if host in silent else own

    return Results(variables_of, PLANS.get, **options)
