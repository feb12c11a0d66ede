---
# Described in meta/argument_specs.yml.
ufw_allow: []
ufw_cut_off: []
ufw_ssh_from: anywhere
ufw_rules: "{{ socat_bridges_result['bridges'] | default([]) }}"
ufw_fence_openings: null
ufw_fence_link: null
ufw_fence_names: {}
ufw_fence_proxy: false
ufw_fleet: "{{ fleet_name | default('fleet', true) }}"
