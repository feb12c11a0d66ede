---
- name: Claim the host
  ansible.builtin.import_tasks: lock_host.yml

- name: Take every step, because another run has come between the survey and the claim
  ansible.builtin.set_fact:
    __fleet_overtaken: true
  when: __fleet_claim['overtaken'] | default(false)
