"""What an agent's account on the VPS is good for."""

import re
import shlex

import pytest
from harness.fleet import in_sandbox, sh, succeeds, wait_for
from harness.planted import holders
from lab import hosts

SCOUT = "lab-gateway-a-scout"
SCOUT_KEY = "/var/lib/clawfleet/ssh/scout/id_ed25519"
SSH = "ssh -o BatchMode=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o ConnectTimeout=3"


def on_vps(script, host="gateway-a", agent="scout"):
    return in_sandbox(host, agent, f"ssh -n vps {shlex.quote(script)}")


@pytest.fixture
def own_key():
    """A key that scout has added to its home, and that the gateway holds."""
    public = sh("gateway-a", "rm -f /run/own*; ssh-keygen -qt ed25519 -N '' -f /run/own; cat /run/own.pub")
    assert on_vps(f"umask 077; mkdir -p .ssh && echo {public} > .ssh/authorized_keys").returncode == 0
    return "/run/own"


def test_files_are_shared_whatever_the_umask_and_homes_are_not():
    assert (
        on_vps("umask 077; mkdir -p /workspace/dir && echo one > /workspace/dir/file; echo mine > note").returncode == 0
    )
    edit = on_vps("echo two >> /workspace/dir/file && touch /workspace/dir/more", "gateway-b", "archivist")
    assert edit.returncode == 0, edit.stderr
    assert "Permission denied" in on_vps(f"cat ~{SCOUT}/note", "gateway-b", "archivist").stderr


def test_scp_works():
    assert in_sandbox("gateway-a", "scout", "scp /workspace/SOUL.md vps:/workspace/copied.md").returncode == 0
    assert "You are Scout" in sh("vps", "cat /workspace/copied.md")


def test_a_key_that_an_agent_adds_opens_nothing(own_key):
    tailnet, drop_in = sh("vps", "tailscale ip -4"), "/etc/ssh/sshd_config.d/00-clawfleet.conf"
    public_login = f"{SSH} -i {own_key} {SCOUT}@{hosts.ADDRESSES['vps']} true"
    assert succeeds("gateway-a", f"{SSH} -i {SCOUT_KEY} -p 22022 {SCOUT}@{tailnet} true")
    assert not succeeds("gateway-a", f"{SSH} -i {own_key} -p 22022 {SCOUT}@{tailnet} true")
    assert not succeeds("gateway-a", public_login)
    try:
        sh("vps", f"mv {drop_in} /run/ && systemctl reload ssh")
        wait_for("gateway-a", public_login, 20)
    finally:
        sh("vps", f"mv /run/00-clawfleet.conf {drop_in} && systemctl reload ssh")


def test_a_key_works_only_from_its_gateway_and_over_the_tailnet():
    tailnet = sh("vps", "tailscale ip -4")
    hosts.run("gateway-b", "umask 077; cat > /run/copied", stdin=sh("gateway-a", f"cat {SCOUT_KEY}") + "\n")
    login, keys = (
        f"{SSH} -i /run/copied -p 22022 {SCOUT}@{tailnet} true",
        f"/etc/clawfleet/sshd/authorized_keys/{SCOUT}",
    )
    assert "Permission denied" in hosts.run("gateway-b", login, check=False).stderr
    try:
        sh("vps", f"cp -a {keys} /run/kept; sed -i 's/,from=[^ ]*//' {keys}")
        assert succeeds("gateway-b", login)
    finally:
        sh("vps", f"cp -a /run/kept {keys}")
    assert sh("vps", "ss -Hltn 'sport = :22022'").split()[3::5] == [f"{tailnet}:22022"]


@pytest.mark.parametrize("option", ["-W 127.0.0.1:22", "-o ExitOnForwardFailure=yes -R 4000:127.0.0.1:1"])
def test_nothing_is_forwarded(option):
    done = in_sandbox("gateway-a", "scout", f"ssh -n {option} vps")
    assert done.returncode == 255
    assert "forwarding failed" in done.stderr


def test_nothing_outlives_the_connection():
    sh("vps", "apt-get install --yes --quiet cron")
    assert "Permission denied" in on_vps("echo '* * * * * true' | crontab -").stderr
    assert on_vps("loginctl enable-linger").returncode != 0
    assert on_vps("tailscale status").returncode != 0
    assert on_vps("setsid nohup sleep 777 >/dev/null 2>&1 & sleep 1; pgrep -x sleep").returncode == 0
    wait_for("vps", f"! pgrep -u {SCOUT}", 20)
    # Outside the session's unit the same account may, so it is the unit that forbids it.
    assert succeeds("vps", f"runuser -u {SCOUT} -- sh -c 'echo \"#\" | crontab - && crontab -r && tailscale status'")


def test_private_keys_stay_on_their_gateway():
    body = re.escape(sh("gateway-a", f"sed -n 4p {SCOUT_KEY}"))
    assert holders("gateway-a", body, SCOUT_KEY) == {SCOUT_KEY}
    assert not holders("vps", body, "/etc /home /var/lib/clawfleet /root")
