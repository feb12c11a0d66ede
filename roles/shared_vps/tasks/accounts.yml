---
- name: Give each agent an account
  clawfleet.sandbox.vps_account:
    accounts: "{{ shared_vps_accounts }}"
    exclusive: "{{ shared_vps_exclusive }}"
    fleet: "{{ shared_vps_fleet }}"
  register: shared_vps_accounts_result
