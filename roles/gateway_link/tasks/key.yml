---
- name: Install OpenSSL
  ansible.builtin.import_role:
    name: clawfleet.sandbox.common
  vars:
    common_packages: [openssl]

- name: Make the key that links this gateway to others
  clawfleet.sandbox.gateway_link:
  register: gateway_link_key_result
  when: common_host['link'] is none or common_host['link']['public_key'] is none
