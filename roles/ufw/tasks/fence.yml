---
- name: Install nftables
  ansible.builtin.import_role:
    name: clawfleet.sandbox.common
  vars:
    common_packages: [nftables]

- name: Keep each sandbox to its own bridges
  clawfleet.sandbox.sandbox_fence:
    openings: "{{ ufw_fence_openings }}"
    names: "{{ ufw_fence_names }}"
    proxy: "{{ ufw_fence_proxy }}"
    link: "{{ ufw_fence_link | default(omit, true) }}"
    fleet: "{{ ufw_fleet }}"
