---
- name: Make the sandbox of an untrusted skill
  hosts: localhost
  gather_facts: false
  tags: [always]
  vars:
    __skill_variables:
      - skill_name
      - skill_permissions
      - skill_dir
      - skill_write
      - skill_workspace
      - skill_source
      - skill_domains
      - skill_dns
      - skill_base_image
      - skill_proxy_base_image
    __skill_unknown: "{{ query('ansible.builtin.varnames', '^skill_') | difference(__skill_variables) }}"
  tasks:
    - name: Refuse a misspelt variable, which could leave a limit out
      ansible.builtin.fail:
        msg: "Not known: {{ __skill_unknown | join(', ') }}. Use one of: {{ __skill_variables | join(', ') }}."
      when: __skill_unknown | length > 0

    - name: Refuse a value that was cut at a space
      ansible.builtin.fail:
        msg: >-
          Ansible cuts a value of -e at a space, and {{ _raw_params | to_json }} was left over.
          Leave the space out, or quote twice: -e "skill_dir='my folder'"
      when: _raw_params is defined

    - name: Show the files, and write them if asked
      clawfleet.sandbox.skill_sandbox:
        name: "{{ skill_name | default(omit) }}"
        permissions: "{{ skill_permissions | default(omit) }}"
        dir: "{{ skill_dir | default(omit) }}"
        write: "{{ skill_write | default(omit) }}"
        workspace: "{{ skill_workspace | default(omit) }}"
        source: "{{ skill_source | default(omit) }}"
        domains: "{{ skill_domains | default(omit) }}"
        dns: "{{ skill_dns | default(omit) }}"
        base_image: "{{ skill_base_image | default(omit) }}"
        proxy_base_image: "{{ skill_proxy_base_image | default(omit) }}"
      register: __skill_sandbox

    - name: Say what comes next
      ansible.builtin.debug:
        msg: >-
          {{ 'Run it with: ' ~ (__skill_sandbox['dir'] ~ '/docker-run.sh') | quote ~ ' COMMAND'
             if skill_write | default(false) | bool and not ansible_check_mode
             else 'Nothing was written. If the files above are right, run again with -e skill_write=true' }}
