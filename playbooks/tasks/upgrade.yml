---
# A rename moves workspaces and keys, which a rollback would leave under the new name.
- name: Look for a rename that is still to be done
  clawfleet.sandbox.openclaw_rename:
    agents: "{{ __fleet_renames }}"
    user: "{{ openclaw_user }}"
  check_mode: true
  diff: false
  changed_when: false
  register: __fleet_pending_renames
  when: __fleet_renames | length > 0

- name: Refuse to rename and upgrade at once
  ansible.builtin.fail:
    msg: >-
      {{ inventory_hostname }} has both an agent to rename and a new openclaw_version. Do one, and then the other.
  when: __fleet_pending_renames['changes'] | default([]) | length > 0

- name: Upgrade OpenClaw
  ansible.builtin.import_role:
    name: clawfleet.sandbox.openclaw
    tasks_from: upgrade

- name: Remember how the config changed with it
  ansible.builtin.set_fact:
    __fleet_upgrade_result: "{{ openclaw_gateway_result }}"
