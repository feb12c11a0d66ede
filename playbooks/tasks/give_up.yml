---
# A rescue that fails again, and not `always`, behind which max_fail_percentage would not see the failure.
- name: Give the host back
  ansible.builtin.import_tasks: unlock.yml
  ignore_unreachable: true

- name: Leave the host out of the rest of the run
  ansible.builtin.fail:
    msg: An earlier task failed on {{ inventory_hostname }}. See above.
