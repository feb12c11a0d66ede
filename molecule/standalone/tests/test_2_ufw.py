"""The ufw role never locks the operator out, and cuts off nothing unannounced."""

from harness.fleet import sh, succeeds, wait_for
from lab import hosts

# sshd listens on 2222 here, and Ansible comes in through sudo.
HOST = "gateway-b"


def reachable(port):
    return succeeds("vps", f"timeout 2 bash -c '</dev/tcp/{hosts.ADDRESSES[HOST]}/{port}'")


def test_services_that_would_be_cut_off_are_listed_first(play):
    for port in (8080, 9090):
        sh(HOST, f"systemd-run --unit=web{port} python3 -m http.server {port}")
        wait_for(HOST, f"bash -c '</dev/tcp/127.0.0.1/{port}'")
    assert "ufw_allow: [8080/tcp, 9090/tcp]" in play(HOST, "ufw", fails=True).text
    assert sh(HOST, "ufw status") == "Status: inactive"


def test_ssh_is_not_limited_to_a_tailnet_that_the_host_is_not_on(play):
    assert "That would lock you out" in play(HOST, "ufw", ufw_ssh_from="tailnet", fails=True).text
    assert sh(HOST, "ufw status") == "Status: inactive"


def test_a_rule_that_would_lock_the_operator_out_is_refused(play):
    sh(HOST, "ufw deny 2222/tcp")
    assert "would lock you out" in play(HOST, "ufw", ufw_cut_off=[8080, 9090], fails=True).text
    sh(HOST, "ufw delete deny 2222/tcp")


def test_the_operators_way_in_and_others_rules_are_kept(play):
    sh(HOST, "ufw allow 7000/tcp comment theirs")
    settings = {"ufw_allow": "8080/tcp", "ufw_cut_off": [9090]}
    assert not play(HOST, "ufw", options=["--check"], **settings).quiet
    assert reachable(9090)
    play(HOST, "ufw", **settings)
    assert [reachable(port) for port in (2222, 8080, 9090)] == [True, True, False]
    assert play(HOST, {"ansible.builtin.meta": "reset_connection"}, "ufw", **settings).quiet
    play(HOST, "ufw")
    assert not reachable(8080)
    rules = [line for line in sh(HOST, "ufw show added").splitlines() if line.startswith("ufw")]
    assert rules == [
        "ufw allow 7000/tcp comment 'theirs'",
        *(
            f"ufw deny in on {bridges} to any port 2222 proto tcp comment 'clawfleet:lab:ssh'"
            for bridges in ("claw-+", "docker+", "br-+")
        ),
        "ufw allow 2222/tcp comment 'clawfleet:lab:ssh'",
    ]


def test_tailnet_only_ssh_keeps_the_way_that_the_run_came_in(play):
    assert "SSH stays open on eth0" in play(HOST, "tailscale", "ufw", ufw_ssh_from="tailnet").text
    assert reachable(2222)
