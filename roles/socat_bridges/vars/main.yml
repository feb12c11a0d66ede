---
__socat_bridges_on_docker0:
  - name: docker0-gateway
    port: "{{ socat_bridges_gateway_port }}"
    target_host: 127.0.0.1
    target_port: "{{ socat_bridges_gateway_port }}"
  - name: docker0-vps-ssh
    port: 2222
    target_host: "{{ socat_bridges_vps_address }}"
    target_port: "{{ socat_bridges_vps_ssh_port }}"
