---
# The example in each role's README.
common: |
  # Among another role's tasks:
  - name: Install what the role needs
    ansible.builtin.import_role:
      name: clawfleet.sandbox.common
    vars:
      common_packages: [iproute2]

docker: |
  - hosts: gateway
    become: true
    roles:
      - role: clawfleet.sandbox.docker
        docker_agent_networks:
          - name: scout

gateway_link: |
  - hosts: gateway-a
    become: true
    roles:
      - role: clawfleet.sandbox.gateway_link
        gateway_link_address: 100.64.0.1
        gateway_link_peers:
          - name: gateway-b
            calls: true
            address: 100.64.0.2
            public_key: "{{ gateway_b_public_key }}"

openclaw: |
  - hosts: gateway
    become: true
    roles:
      - role: clawfleet.sandbox.openclaw
        openclaw_model: anthropic/claude-sonnet-5
        openclaw_providers:
          anthropic:
            api_key: "{{ vault_anthropic_key }}"

openclaw_agents: |
  - hosts: gateway
    become: true
    roles:
      - role: clawfleet.sandbox.openclaw_agents
        openclaw_agents_user: claw
        openclaw_agents_entries:
          - name: scout
            sandbox: {mode: all, scope: agent, workspaceAccess: rw}

sandbox_egress: |
  - hosts: gateway
    become: true
    roles:
      - role: clawfleet.sandbox.sandbox_egress
        sandbox_egress_agents:
          - name: scout
            allow: [pypi.org, "*.pythonhosted.org"]
            address: 10.213.0.1
            subnet: 10.213.0.0/28

sandbox_image: |
  - hosts: gateway
    become: true
    roles:
      - role: clawfleet.sandbox.sandbox_image
        sandbox_image_list:
          - name: scout
            packages: [ffmpeg]

shared_vps: |
  - hosts: vps
    become: true
    roles:
      - role: clawfleet.sandbox.shared_vps
        shared_vps_accounts:
          - name: ours-guest-ferret
            public_key: "{{ lookup('ansible.builtin.file', 'ferret.pub') }}"

socat_bridges: |
  - hosts: gateway
    become: true
    roles:
      - role: clawfleet.sandbox.socat_bridges
        socat_bridges_vps_address: 100.64.0.7
      - role: clawfleet.sandbox.ufw

tailscale: |
  - hosts: all
    become: true
    roles:
      - role: clawfleet.sandbox.tailscale
        tailscale_auth_key: "{{ vault_tailscale_auth_key }}"

ufw: |
  - hosts: all
    become: true
    roles:
      - role: clawfleet.sandbox.ufw
        ufw_allow: [80/tcp, 443/tcp]
