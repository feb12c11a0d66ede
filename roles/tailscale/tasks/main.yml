---
- name: Install what Tailscale's source needs
  ansible.builtin.import_role:
    name: clawfleet.sandbox.common
  vars:
    common_packages: [ca-certificates, iproute2]

- name: Install Tailscale
  clawfleet.sandbox.apt_packages:
    name: [tailscale]
    lock_timeout: "{{ fleet_apt_lock_timeout | default(omit) }}"
    source:
      name: tailscale
      url: "{{ tailscale_apt_url }}/{{ common_host['distribution'] }}"
      suite: "{{ common_host['release'] }}"
      key_url: "{{ tailscale_apt_url }}/{{ common_host['distribution'] }}/{{ common_host['release'] }}.noarmor.gpg"
      fingerprint: "{{ tailscale_apt_key_fingerprint }}"
  when: "'tailscale' not in common_host['programs']"

- name: Keep the host on its tailnet
  clawfleet.sandbox.tailscale_node:
    auth_key: "{{ tailscale_auth_key | default(omit, true) }}"
    tags: "{{ tailscale_tags }}"
    login_server: "{{ tailscale_login_server | default(omit, true) }}"
    hostname: "{{ tailscale_hostname | default(omit, true) }}"
    ssh: "{{ tailscale_ssh }}"
    accept_dns: "{{ tailscale_accept_dns }}"
    expect_tags: "{{ tailscale_expect_tags }}"
    timeout: "{{ tailscale_timeout }}"
  register: tailscale_result

- name: Show what the tailnet's policy needs for a first join
  ansible.builtin.debug:
    msg: "{{ tailscale_result['tag_owners'] | join('\n') }}"
  when: tailscale_result['tag_owners'] | length > 0
