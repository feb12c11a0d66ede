---
- name: Install what the VPS needs
  ansible.builtin.import_role:
    name: clawfleet.sandbox.common
  vars:
    common_packages: [openssh-server, acl, procps, iproute2]

- name: Run the agents' sshd and the shared folder
  clawfleet.sandbox.vps_sshd:
    address: "{{ tailscale_result['address'] | default(omit, true) }}"
    port: "{{ shared_vps_port }}"
    workspace: "{{ shared_vps_workspace }}"
    fleet: "{{ shared_vps_fleet }}"
  register: shared_vps_sshd_result
