---
- name: Claim the VPS for its turn
  ansible.builtin.import_tasks: lock.yml
  when: __fleet_in_batches
  tags: [vps]

- name: Admit the agents
  ansible.builtin.import_role:
    name: clawfleet.sandbox.shared_vps
    tasks_from: accounts
  environment: "{{ lookup('clawfleet.sandbox.host_plan', 'run') }}"
  tags: [vps]
