---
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

- name: Run Tailscale
  ansible.builtin.import_tasks: steps/tailscale.yml

- name: Show what the tailnet's policy needs for a first join
  ansible.builtin.debug:
    msg: "{{ tailscale_result['tag_owners'] | join('\n') }}"
  when: tailscale_result['tag_owners'] | length > 0
