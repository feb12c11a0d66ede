---
- name: Write the fleet's plan for review
  # With no such hosts the play would be skipped in silence; localhost lets the task say what is wrong.
  hosts: "{{ ['openclaw_gateways', 'shared_vps'] | select('in', groups) | list or 'localhost' }}"
  gather_facts: false
  any_errors_fatal: true
  tags: [always]
  tasks:
    - name: Check the inventory and write the plan  # noqa: run-once[task]
      clawfleet.sandbox.fleet_plan:
        review_dir: "{{ plan_dir | default('plan') }}"
      run_once: true
      register: __fleet_review

    - name: Say where it is  # noqa: run-once[task]
      ansible.builtin.debug:
        msg: The inventory is sound. Its plan is in {{ __fleet_review['review_dir'] }}
      run_once: true
