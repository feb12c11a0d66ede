---
- name: Install ufw
  ansible.builtin.import_role:
    name: clawfleet.sandbox.common
  vars:
    common_packages: [ufw, iproute2]

- name: Deny all but the derived rules
  clawfleet.sandbox.ufw_firewall:
    rules: "{{ ufw_rules }}"
    allow: "{{ ufw_allow }}"
    cut_off: "{{ ufw_cut_off }}"
    ssh_from: "{{ ufw_ssh_from }}"
    fleet: "{{ ufw_fleet }}"
