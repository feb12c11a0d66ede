---
- name: Install what builds images
  ansible.builtin.import_role:
    name: clawfleet.sandbox.common
  vars:
    common_packages: >-
      {{ ['python3-docker'] + (['mmdebstrap', 'debian-archive-keyring'] if sandbox_image_bootstrap | bool else []) }}

- name: Build the images (a first build takes minutes)
  clawfleet.sandbox.sandbox_image:
    images: "{{ sandbox_image_list }}"
    base: "{{ sandbox_image_base }}"
    bootstrap: "{{ sandbox_image_bootstrap }}"
    suite: "{{ sandbox_image_suite }}"
    apt_mirror: "{{ sandbox_image_apt_mirror | default(omit, true) }}"
    pip_index: "{{ sandbox_image_pip_index | default(omit, true) }}"
    npm_registry: "{{ sandbox_image_npm_registry | default(omit, true) }}"
    refresh: "{{ sandbox_image_refresh | default(omit, true) }}"
    user: "{{ sandbox_image_user }}"
    fleet: "{{ sandbox_image_fleet }}"
  register: sandbox_image_result
