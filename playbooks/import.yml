---
- name: Turn an OpenClaw config into an inventory
  hosts: localhost
  gather_facts: false
  tags: [always]
  vars:
    __fleet_usage: Pass -e import_file=FILE -e import_host=NAME -e import_dir=FOLDER
  tasks:
    - name: Read the config and write the inventory
      clawfleet.sandbox.fleet_import:
        file: "{{ import_file | default(undef(__fleet_usage), true) }}"
        host: "{{ import_host | default(undef(__fleet_usage), true) }}"
        dest: "{{ import_dir | default(undef(__fleet_usage), true) }}"
      register: __fleet_import

    - name: Say what differs from the config
      ansible.builtin.debug:
        # A list, because a mapping would be shown in alphabetical order.
        msg: >-
          {{ __fleet_import['report'] | combine({'Files': __fleet_import['files']})
             | dict2items(key_name='heading', value_name='lines') }}
