---
# How to reach the lab's hosts, and where they find what they install. Follows tests/lab/settings.py.
lab_state: /var/tmp/clawfleet-lab
lab_mirror_url: http://192.0.2.1
lab_model_url: http://192.0.2.1:8000/v1

# ControlPath repeats the one in ssh_config, or Ansible would choose one that `lab reset` cannot find.
ansible_ssh_args: >-
  -F {{ lab_state }}/ssh_config
  -o ControlMaster=auto -o ControlPersist=120s -o ControlPath={{ lab_state }}/ssh/%h-%p-%r
ansible_ssh_host_key_checking: true
ansible_pipelining: true

tailscale_login_server: http://192.0.2.1:9911
tailscale_control: tailscale
tailscale_auth_key: lab-planted-join-key-7f3a
tailscale_apt_url: "{{ lab_mirror_url }}/tailscale/stable"
tailscale_apt_key_fingerprint: "{{ lookup('ansible.builtin.file', lab_state ~ '/tailscale.fingerprint') }}"

openclaw_node_url: "{{ lab_mirror_url }}/node"
openclaw_node_sha256: "{{ lookup('ansible.builtin.file', lab_state ~ '/node.sha256') }}"
openclaw_npm_registry: "{{ lab_mirror_url }}/npm/"

sandbox_image_bootstrap: true
sandbox_image_apt_mirror: "{{ lab_mirror_url }}/debian"

openclaw_environment:
  DISCORD_API_URL: http://127.0.0.1:8090/api/v10
