---
- name: Try each sandbox's paths
  clawfleet.sandbox.sandbox_verify_info:
    vps: "{{ __fleet_expected['vps'] | default(omit, true) }}"
    config: "{{ __fleet_expected['config'] | default(omit, true) }}"
    agents: "{{ __fleet_expected['agents'] | default(omit, true) }}"
    broker: "{{ __fleet_expected['broker'] | default(omit) }}"
    openings: "{{ __fleet_expected['openings'] | default(omit, true) }}"
    targets: "{{ __fleet_expected['targets'] | default(omit, true) }}"
    callers: "{{ omit if __fleet_expected.get('callers') is none else __fleet_expected['callers'] }}"
    audit: "{{ __fleet_in_full and verify_audit | default(true) | bool }}"
    user: "{{ __fleet_settings['openclaw_user'] | default(omit) }}"
  vars:
    __fleet_expected: "{{ lookup('clawfleet.sandbox.host_plan', __fleet_in_full | ternary('all_checks', 'quick_checks')) }}"
  register: fleet_verify_result
  # The report names a host that could not be verified.
  ignore_errors: true
  ignore_unreachable: true
