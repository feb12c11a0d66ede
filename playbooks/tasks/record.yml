---
# Like a claim, the record is a note between runs, and no change to the fleet.
- name: Note which agents stand verified
  clawfleet.sandbox.verification_record:
    agents: "{{ lookup('clawfleet.sandbox.host_plan', 'verified') }}"
    user: "{{ __fleet_settings['openclaw_user'] }}"
  changed_when: false
  diff: false
