---
# Included, because a skipped task would overwrite what it registered before.
- name: Inspect the host, once in a run
  ansible.builtin.include_tasks: inspect.yml
  when: common_host is not defined

- name: Install what is missing
  ansible.builtin.import_tasks: steps/packages.yml
  when: common_packages is not subset(common_host['packages']) or common_host['stock_services'] | length > 0
