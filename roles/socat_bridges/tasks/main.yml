---
- name: Require the VPS's address for the docker0 bridges
  ansible.builtin.fail:
    msg: "{{ inventory_hostname }}: socat_bridges_vps_address is not set. Set it to the VPS's tailnet address."
  when: socat_bridges_list is none and not socat_bridges_vps_address

- name: Install socat
  ansible.builtin.import_role:
    name: clawfleet.sandbox.common
    rolespec_validate: false
  vars:
    common_packages: "{{ query('clawfleet.sandbox.step_packages', 'bridges') }}"

- name: Run socat
  ansible.builtin.import_tasks: steps/bridges.yml
