---
- name: Find the agent
  hosts: "{{ ['openclaw_gateways', 'shared_vps'] | select('in', groups) | list or 'localhost' }}"
  gather_facts: false
  any_errors_fatal: true
  tags: [always]
  tasks:
    - name: Read the inventory  # noqa: run-once[task]
      clawfleet.sandbox.fleet_plan:
        revoke: "{{ agent | default('') }}"
      run_once: true

- name: Cut the agent off
  hosts: "{{ ['openclaw_gateways', 'shared_vps'] | select('in', groups) | list or '!all' }}"
  gather_facts: false
  become: true
  vars:
    __fleet_cut: "{{ lookup('clawfleet.sandbox.host_plan', 'plan') }}"
  tasks:
    - name: Mark it, and end all that it has on this host
      clawfleet.sandbox.agent_revocation:
        state: "{{ undo | default(false) | bool | ternary('absent', 'present') }}"
        marks: "{{ __fleet_cut['marks'] }}"
        accounts: "{{ __fleet_cut['accounts'] }}"
        address: "{{ __fleet_cut['address'] | default(omit, true) }}"
        entries: "{{ __fleet_cut['entries'] }}"
        user: "{{ __fleet_cut['user'] | default(omit, true) }}"
        fleet: "{{ __fleet_cut['fleet'] }}"
      register: __fleet_revocation
      ignore_unreachable: true
      ignore_errors: true

    - name: Say what is left
      ansible.builtin.fail:
        msg: >-
          {{ 'It still bears the mark, which would revoke the agent again.' if undo | default(false) | bool
             else __fleet_cut['left'] }}
          Run this playbook again when {{ inventory_hostname }} answers.
      when: __fleet_revocation is failed or __fleet_revocation is unreachable

    - name: Say what comes next  # noqa: run-once[task]
      ansible.builtin.debug:
        msg: >-
          {{ 'Run site.yml to build the agent again.' if undo | default(false) | bool
             else 'It stays revoked until -e undo=true. Run site.yml to clear its leftovers, which verify.yml reports.' }}
      run_once: true
