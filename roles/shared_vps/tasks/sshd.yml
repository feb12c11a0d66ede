---
- name: Install what the VPS needs
  ansible.builtin.import_role:
    name: clawfleet.sandbox.common
  vars:
    common_packages: >-
      {{ ['openssh-server', 'acl', 'procps', 'iproute2'] + (['nftables'] if shared_vps_egress == 'public' else []) }}

- name: Run the agents' sshd and the shared folder
  clawfleet.sandbox.vps_sshd:
    address: "{{ tailscale_result['address'] | default(omit, true) }}"
    port: "{{ shared_vps_port }}"
    workspace: "{{ shared_vps_workspace }}"
    egress: "{{ shared_vps_egress }}"
    memory_mb: "{{ shared_vps_memory_mb }}"
    processes: "{{ shared_vps_processes }}"
    disk_mb: "{{ shared_vps_disk_mb }}"
    fleet: "{{ shared_vps_fleet }}"
  register: shared_vps_sshd_result
