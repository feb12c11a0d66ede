---
- name: Require the VPS's address for the docker0 bridges
  ansible.builtin.fail:
    msg: "{{ inventory_hostname }}: socat_bridges_vps_address is not set. Set it to the VPS's tailnet address."
  when: socat_bridges_list is none and not socat_bridges_vps_address

- name: Install socat
  ansible.builtin.import_role:
    name: clawfleet.sandbox.common
  vars:
    common_packages: [socat, iproute2]

- name: Run the bridges
  clawfleet.sandbox.socat_bridge:
    bridges: "{{ __socat_bridges_on_docker0 if socat_bridges_list is none else socat_bridges_list }}"
    exclusive: "{{ socat_bridges_exclusive }}"
    fenced: "{{ socat_bridges_fenced }}"
    adopt: "{{ socat_bridges_adopt }}"
    fleet: "{{ socat_bridges_fleet }}"
  register: socat_bridges_result
