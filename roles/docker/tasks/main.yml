---
- name: Install the libraries that drive Docker
  ansible.builtin.import_role:
    name: clawfleet.sandbox.common
  vars:
    common_packages: [python3-docker, python3-netaddr, iproute2]

- name: Install the distribution's engine
  ansible.builtin.import_role:
    name: clawfleet.sandbox.common
  vars:
    common_packages: >-
      {{ ['docker.io', 'apparmor'] + (['docker-cli'] if __docker_cli_is_separate else []) }}
  when: "'dockerd' not in common_host['programs']"

- name: Run the engine
  clawfleet.sandbox.docker_engine:

- name: Give each agent a network
  clawfleet.sandbox.sandbox_network:
    networks: "{{ docker_agent_networks }}"
    pool: "{{ docker_network_pool }}"
    fleet: "{{ docker_fleet }}"
  register: docker_networks_result
