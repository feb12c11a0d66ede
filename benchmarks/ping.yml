---
- name: The least that a playbook can do
  hosts: openclaw_gateways:shared_vps
  gather_facts: false
  become: true
  tasks:
    - name: Ping
      ansible.builtin.ping:
