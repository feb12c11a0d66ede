---
- name: See whether the version changes, or an upgrade was cut off
  clawfleet.sandbox.openclaw_upgrade:
    step: prepare
    version: "{{ openclaw_version }}"
    user: "{{ openclaw_user }}"
    timeout: "{{ openclaw_timeout }}"
  register: __openclaw_upgrade

- name: Install the new version beside the running one
  ansible.builtin.import_tasks: install.yml
  vars:
    __openclaw_activate: false
  when: __openclaw_upgrade['needed']

- name: Upgrade, or put everything back
  when: __openclaw_upgrade['needed']
  block:
    - name: Stop the gateway and back it up
      clawfleet.sandbox.openclaw_upgrade:
        step: begin
        version: "{{ openclaw_version }}"
        user: "{{ openclaw_user }}"

    - name: Switch the program
      ansible.builtin.import_tasks: install.yml
      when: not ansible_check_mode

    - name: Have the new version judge the config, and start it
      ansible.builtin.import_tasks: gateway.yml
      when: not ansible_check_mode

    - name: Check its health, and keep it
      clawfleet.sandbox.openclaw_upgrade:
        step: commit
        version: "{{ openclaw_version }}"
        user: "{{ openclaw_user }}"
        timeout: "{{ openclaw_timeout }}"

  rescue:
    - name: Put program, config and state back
      clawfleet.sandbox.openclaw_upgrade:
        step: roll_back
        version: "{{ openclaw_version }}"
        user: "{{ openclaw_user }}"
        timeout: "{{ openclaw_timeout }}"
      register: __openclaw_rollback

    - name: Stop here
      ansible.builtin.fail:
        msg: |-
          The upgrade of {{ inventory_hostname }} to OpenClaw {{ openclaw_version }} failed, for the reason above.
          {{ __openclaw_rollback['outcome'] }}
