---
- name: Try each sandbox's paths
  clawfleet.sandbox.sandbox_verify_info:
    agents: "{{ __fleet_expected['agents'] }}"
    config: "{{ __fleet_expected['config'] }}"
    openings: "{{ __fleet_expected['openings'] }}"
    callers: "{{ omit if __fleet_expected['callers'] is none else __fleet_expected['callers'] }}"
    targets: "{{ __fleet_expected['targets'] }}"
    audit: "{{ __fleet_in_full and verify_audit | default(true) | bool }}"
    user: "{{ openclaw_user }}"
  vars:
    __fleet_expected: "{{ lookup('clawfleet.sandbox.host_plan', __fleet_in_full | ternary('all_checks', 'quick_checks')) }}"
  register: fleet_verify_result
  # The report names a host that could not be verified.
  ignore_errors: true
  ignore_unreachable: true
