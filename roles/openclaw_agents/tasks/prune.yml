---
- name: Remove the keys of agents that are gone, and forget VPSs that none uses
  clawfleet.sandbox.sandbox_ssh:
    agents: "{{ openclaw_agents_ssh }}"
    user: "{{ openclaw_agents_user }}"
    exclusive: true
  when: (openclaw_agents_ssh_result['unlisted'] + openclaw_agents_ssh_result['unlisted_vps']) | length > 0
