---
- name: Turn an OpenClaw config into an inventory
  hosts: localhost
  gather_facts: false
  tags: [always]
  vars:
    __fleet_usage: >-
      Pass -e import_host=NAME -e import_dir=FOLDER, and either -e import_file=FILE or an inventory that has that host,
      such as -i NAME,
    __fleet_host: "{{ import_host | default(undef(__fleet_usage), true) }}"
    __fleet_live: "{{ import_file is undefined }}"
  tasks:
    - name: Read the gateway on its host
      when: __fleet_live
      block:
        - name: Check that the host is known
          ansible.builtin.fail:
            msg: "{{ __fleet_usage }}"
          when: __fleet_host not in groups['all'] or import_dir is undefined

        - name: Check that it answers, and lets us be root
          ansible.builtin.ping:
          delegate_to: "{{ __fleet_host }}"
          become: true

        - name: Find the gateway, and read its files
          clawfleet.sandbox.openclaw_config_info:
            config: "{{ import_config | default(omit, true) }}"
          delegate_to: "{{ __fleet_host }}"
          become: true
          register: __fleet_found
          no_log: true
          failed_when: false

        - name: Say why there is none to import
          ansible.builtin.fail:
            msg: "{{ __fleet_found['msg'] }} Nothing was written."
          when: __fleet_found['gateway'] is undefined

    - name: Read the config and write the inventory
      clawfleet.sandbox.fleet_import:
        file: "{{ omit if __fleet_live else import_file | default(undef(__fleet_usage), true) }}"
        found: "{{ __fleet_found['gateway'] if __fleet_live else omit }}"
        connection: >-
          {{ dict(__fleet_ways | zip(__fleet_ways | map('extract', hostvars[__fleet_host]))) if __fleet_live else {} }}
        host: "{{ __fleet_host }}"
        dest: "{{ import_dir | default(undef(__fleet_usage), true) }}"
      vars:
        __fleet_ways: "{{ ['ansible_host', 'ansible_port', 'ansible_user'] | select('in', hostvars[__fleet_host]) }}"
      register: __fleet_import

    - name: Say what differs from the config
      ansible.builtin.debug:
        # A list, because a mapping would be shown in alphabetical order.
        msg: >-
          {{ __fleet_import['report'] | combine({'Files': __fleet_import['files']})
             | dict2items(key_name='heading', value_name='lines') }}
