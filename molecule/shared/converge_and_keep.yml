---
- name: Build the fleet from the clone
  ansible.builtin.import_playbook: ../../site.yml

- name: Spare the other scenarios this install
  hosts: openclaw_gateways:shared_vps
  gather_facts: false
  tasks:
    - name: Copy the hosts to the lab's cache, unless one has failed  # noqa: run-once[task]
      ansible.builtin.command:
        argv: ["{{ ansible_playbook_python }}", -m, harness.built, keep]
        chdir: "{{ playbook_dir }}/../../tests"
      delegate_to: localhost
      run_once: true
      changed_when: false
      when: ansible_play_hosts is superset(groups['openclaw_gateways'] + groups['shared_vps'])
