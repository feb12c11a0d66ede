---
- name: Install what the link needs
  ansible.builtin.import_role:
    name: clawfleet.sandbox.common
  vars:
    common_packages: >-
      {{ (['openssl'] if gateway_link_peers else [])
         + (['haproxy'] if gateway_link_peers | map(attribute='calls', default=false) is any else []) }}

- name: Link this gateway to the others
  clawfleet.sandbox.gateway_link:
    peers: "{{ gateway_link_peers }}"
    address: "{{ gateway_link_address | default(omit, true) }}"
    port: "{{ gateway_link_port }}"
    gateway_port: "{{ gateway_link_gateway_port }}"
    fenced: "{{ gateway_link_fenced }}"
    fleet: "{{ gateway_link_fleet }}"
  when: gateway_link_peers | length > 0 or common_host['link'] is not none
