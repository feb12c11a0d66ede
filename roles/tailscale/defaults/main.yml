---
# Described in meta/argument_specs.yml.
tailscale_auth_key: null
tailscale_tags: []
tailscale_login_server: null
tailscale_hostname: null
tailscale_ssh: null
tailscale_accept_dns: null
tailscale_expect_tags: false
tailscale_timeout: 60
tailscale_apt_url: "https://pkgs.tailscale.com/stable"
tailscale_apt_key_fingerprint: 2596A99EAAB33821893C0A79458CA832957F5868
