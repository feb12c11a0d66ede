---
# The manual recipe as one would automate it with stock modules. It does far less than site.yml: one image, one network
# and two bridges for all agents, no accounts, and no look at the live firewall. It gathers no facts, and keeps to
# folders of its own, so that it can run beside a fleet.
- name: Join the tailnet
  hosts: openclaw_gateways:shared_vps
  gather_facts: false
  become: true
  tasks:
    - name: Install Tailscale and ufw
      ansible.builtin.apt:
        name: [tailscale, ufw]

    - name: Run tailscaled
      ansible.builtin.systemd_service:
        name: tailscaled
        state: started
        enabled: true

    - name: Read the tailnet address
      ansible.builtin.command: tailscale ip -4
      changed_when: false
      register: baseline_address

- name: Set up the sandboxes
  hosts: openclaw_gateways
  gather_facts: false
  become: true
  vars:
    baseline_home: /opt/baseline
    baseline_bridges:
      - {name: gateway, port: 18789, target: "127.0.0.1:18789"}
      - {name: vps-ssh, port: 2223, target: "{{ hostvars['vps']['baseline_address']['stdout'] }}:22"}
  tasks:
    - name: Install Docker and socat
      ansible.builtin.apt:
        name: [docker.io, socat]

    - name: Run Docker and the gateway
      ansible.builtin.systemd_service:
        name: "{{ item }}"
        state: started
        enabled: true
      loop: [docker, clawfleet-gateway]

    - name: Make the workspaces
      ansible.builtin.file:
        path: "{{ baseline_home }}/{{ item }}"
        state: directory
        owner: openclaw
        mode: "0755"
      loop: "{{ openclaw_agents | list }}"

    - name: Give each agent its identity
      ansible.builtin.copy:
        content: "You are {{ item }}.\n"
        dest: "{{ baseline_home }}/{{ item }}/SOUL.md"
        owner: openclaw
        mode: "0644"
        force: false
      loop: "{{ openclaw_agents | list }}"

    - name: Tell each agent the way to the VPS
      ansible.builtin.copy:
        content: "ssh -p 2223 root@172.17.0.1\n"
        dest: "{{ baseline_home }}/{{ item }}/TOOLS.md"
        owner: openclaw
        mode: "0644"
      loop: "{{ openclaw_agents | list }}"

    - name: Write the config
      ansible.builtin.template:
        src: openclaw.json.j2
        dest: "{{ baseline_home }}/openclaw.json"
        owner: openclaw
        mode: "0600"

    - name: Write the Dockerfile
      ansible.builtin.copy:
        content: |
          FROM {{ baseline_image }}
          RUN apt-get update && apt-get install --yes --no-install-recommends openssh-client
        dest: "{{ baseline_home }}/Dockerfile"
        mode: "0644"
      notify: Build the image

    - name: Write the bridges' units
      ansible.builtin.template:
        src: bridge.service.j2
        dest: /etc/systemd/system/baseline-{{ item['name'] }}.service
        mode: "0644"
      loop: "{{ baseline_bridges }}"
      notify: Restart the bridges

    - name: Run the bridges
      ansible.builtin.systemd_service:
        name: baseline-{{ item['name'] }}
        state: started
        enabled: true
      loop: "{{ baseline_bridges }}"

    - name: Open the firewall to them
      ansible.builtin.command: ufw allow in on docker0 to 172.17.0.1 port {{ item['port'] }} proto tcp
      loop: "{{ baseline_bridges }}"
      register: baseline_rule
      changed_when: "'Skipping' not in baseline_rule['stdout']"

  handlers:
    - name: Build the image
      ansible.builtin.command: docker build --tag baseline {{ baseline_home }}
      changed_when: true

    - name: Restart the bridges
      ansible.builtin.systemd_service:
        name: baseline-{{ item['name'] }}
        state: restarted
        daemon_reload: true
      loop: "{{ baseline_bridges }}"
