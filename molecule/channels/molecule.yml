---
# Telegram, Slack and WhatsApp, with reminders and jobs.
ansible:
  playbooks:
    create: ../shared/create_solo.yml
scenario:
  test_sequence: [create, verify, destroy]
