---
- name: Install Squid
  ansible.builtin.import_role:
    name: clawfleet.sandbox.common
  vars:
    common_packages: "{{ ['squid', 'iproute2'] if sandbox_egress_agents else [] }}"

- name: Run the agents' proxies
  clawfleet.sandbox.sandbox_egress:
    agents: "{{ sandbox_egress_agents }}"
    port: "{{ sandbox_egress_port }}"
    deny: "{{ sandbox_egress_deny }}"
    exclusive: true
    fleet: "{{ sandbox_egress_fleet }}"
  register: sandbox_egress_result
  when: sandbox_egress_agents | length > 0 or common_host['proxies'] | length > 0
