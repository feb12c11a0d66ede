"""Looking at bare hosts leaves them bare."""

from harness.fleet import playbook, sh, site
from lab import hosts

# Ansible and sudo leave their own traces in the login user's home.
FILES = (
    "find /etc /opt /usr/local /home /var/lib/{apt,dpkg} ! -path '*/.ansible*' ! -name .sudo_as_admin_successful "
    "! -type d -printf '%p %T@\\n' | sort"
)


def test_check_and_teardown_change_nothing():
    before = [sh(host, FILES) for host in hosts.ADDRESSES]
    checked = site("--check", "--diff", "-vvv")
    assert min(checked.changed.values()) > 0
    assert "lab-planted" not in checked.output
    assert playbook("playbooks/teardown.yml").quiet
    assert [sh(host, FILES) for host in hosts.ADDRESSES] == before
