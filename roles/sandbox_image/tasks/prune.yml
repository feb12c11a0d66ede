---
- name: Remove old images
  ansible.builtin.import_tasks: steps/old_images.yml
