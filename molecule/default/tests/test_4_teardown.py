"""Teardown removes what we made, and keeps data unless it is told otherwise."""

from harness.fleet import WORKSPACES, playbook, sh, succeeds
from lab import hosts

TEARDOWN = "playbooks/teardown.yml"
TRACES = """
find /etc /opt /usr/local -iname '*clawfleet*' -o -name 'socat-bridge-*' -o -name openclaw | grep -v /etc/apt/
nft list tables | grep clawfleet; grep -h '^### tuple' /etc/ufw/user*.rules | grep -v 'allow tcp 8080 '
docker ps -a --format '{{.Names}}'; docker network ls | grep clawfleet; docker images | grep clawfleet
getent passwd | grep lab-; pgrep -a 'socat|openclaw'; ss -Hltn | grep -E ':(22022|18789|18790) '
true
"""


def test_a_last_backup_takes_every_host_also_through_sudo(tmp_path):
    playbook("playbooks/backup.yml", "-e", f"backup_dir={tmp_path}")
    assert sorted(path.name.split(".")[1] for path in tmp_path.glob("*.tar.gz")) == sorted(hosts.ADDRESSES)
    assert sh("gateway-b", "find ~admin /root /tmp /var/tmp -name '*.tar.gz'") == ""


def test_check_removes_nothing():
    assert not playbook(TEARDOWN, "--check").quiet
    assert succeeds("gateway-a", "systemctl is-active clawfleet-gateway && docker network inspect clawfleet-scout")
    assert succeeds("vps", "id lab-gateway-a-scout")


def test_teardown_leaves_data_and_what_is_not_ours():
    sh("gateway-a", "ufw allow 8080/tcp; docker network create theirs")
    playbook(TEARDOWN)
    for host in hosts.ADDRESSES:
        assert sh(host, TRACES) == "", host
        assert sh(host, "ufw status") == "Status: inactive"
        assert not succeeds(host, "tailscale status")
    assert succeeds("gateway-a", "grep -q 8080 /etc/ufw/user.rules && docker network inspect theirs")
    assert succeeds("gateway-a", f"test -s {WORKSPACES}/scout/SOUL.md")
    assert "scout" in sh("vps", "cat /workspace/first.txt")
    assert sh("vps", "cat /home/clawfleet/lab-gateway-a-scout/note") == "mine"
    assert playbook(TEARDOWN).quiet


def test_data_and_packages_go_when_asked():
    options = ("-e", "teardown_delete_data=true", "-e", "teardown_remove_packages=true")
    playbook(TEARDOWN, *options)
    left = "ls -d /home/openclaw /home/clawfleet /workspace /var/lib/clawfleet /etc/apt/*/clawfleet* 2>/dev/null; true"
    for host in hosts.ADDRESSES:
        assert sh(host, left) == "", host
        assert not succeeds(host, "id openclaw || command -v tailscale dockerd ufw socat")
        assert succeeds(host, "systemctl is-active ssh")
    assert playbook(TEARDOWN, *options).quiet
