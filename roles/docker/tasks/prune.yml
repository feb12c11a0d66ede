---
- name: Remove the networks of agents that are gone
  clawfleet.sandbox.sandbox_network:
    networks: "{{ docker_agent_networks }}"
    pool: "{{ docker_network_pool }}"
    fleet: "{{ docker_fleet }}"
    exclusive: true
  when: docker_networks_result['unlisted'] | length > 0
