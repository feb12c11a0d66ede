---
- name: Install what OpenClaw needs
  ansible.builtin.import_role:
    name: clawfleet.sandbox.common
  vars:
    common_packages: [ca-certificates, iproute2, libatomic1]

- name: Install Node and OpenClaw (a first install takes minutes)
  clawfleet.sandbox.openclaw_install:
    version: "{{ openclaw_version }}"
    manifests:
      package.json: "{{ lookup('ansible.builtin.file', openclaw_version ~ '/package.json') }}"
      package-lock.json: "{{ lookup('ansible.builtin.file', openclaw_version ~ '/package-lock.json') }}"
    node_version: "{{ openclaw_node_version }}"
    node_url: "{{ openclaw_node_url }}"
    node_sha256: "{{ openclaw_node_sha256 | default(omit, true) }}"
    npm_registry: "{{ openclaw_npm_registry | default(omit, true) }}"
    user: "{{ openclaw_user }}"
    uid: "{{ openclaw_uid | default(omit, true) }}"
    home: "{{ openclaw_home | default(omit, true) }}"
    adopt: "{{ openclaw_adopt }}"
    activate: "{{ __openclaw_activate | default(true) }}"
  register: openclaw_install_result
