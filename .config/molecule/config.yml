---
# What every scenario shares. Each starts in a new lab, by default with bare hosts, and removes it at its end.
prerun: false
ansible:
  cfg:
    defaults:
      collections_path: ${MOLECULE_PROJECT_DIRECTORY}/collections
      callback_result_format: yaml
      display_skipped_hosts: false
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_PROJECT_DIRECTORY}/inventories/lab
  playbooks:
    create: ../shared/create.yml
    converge: ../shared/converge.yml
    destroy: ../shared/destroy.yml
verifier:
  name: testinfra
  options:
    v: true
    durations: "10"
