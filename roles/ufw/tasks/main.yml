---
- name: Fence the sandboxes in
  ansible.builtin.import_tasks: fence.yml
  when: ufw_fence_openings is not none

- name: Set up ufw
  ansible.builtin.import_tasks: firewall.yml
