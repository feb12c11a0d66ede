---
__docker_cli_is_separate: "{{ common_host['distribution'] == 'debian' and common_host['release'] != 'bookworm' }}"
