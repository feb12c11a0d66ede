---
- name: Claim the host for its turn
  ansible.builtin.import_tasks: claim.yml
  when: __fleet_in_batches
  tags: [always]

- name: Take the steps that are due
  ansible.builtin.import_tasks: ../steps/admit.yml
  environment: "{{ lookup('clawfleet.sandbox.host_plan', 'run') }}"
