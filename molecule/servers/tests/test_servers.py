"""Each kind of server in docs/servers.md: the fault is shown, then named, and then gone by the page's way round."""

import json
import re
from importlib.metadata import version
from pathlib import Path

import pytest
from harness import solo
from harness.fleet import PROJECT, container_of, in_sandbox, sh, succeeds, turn, wait_for, wait_for_gateway
from lab import decoys, hosts, network
from lab.settings import ROUTER, SPARES
from lab.util import call

BUILT, NEW, AGENT = solo.GATEWAY, "spare-1", "assistant"
VARS = {"openclaw_agents": {AGENT: {"sandbox": {"egress": "public"}}}}
ON_THE_NEW_HOST = {**VARS, "ansible_host": SPARES[NEW].address}
INSTALL = "apt-get update --quiet && DEBIAN_FRONTEND=noninteractive apt-get install --yes --quiet"
REJECT = "-A INPUT -j REJECT --reject-with icmp-host-prohibited"
# Only ever listed. Nothing is sent to that address.
ISCSI = "-A InstanceServices -d 169.254.0.2/32 -p tcp -m owner --uid-owner 0 -m tcp --dport 3260 -j ACCEPT"
ORACLES_RULES = f"""*filter
:INPUT ACCEPT [0:0]
:FORWARD ACCEPT [0:0]
:OUTPUT ACCEPT [0:0]
:InstanceServices - [0:0]
-A INPUT -m state --state RELATED,ESTABLISHED -j ACCEPT
-A INPUT -p icmp -j ACCEPT
-A INPUT -i lo -j ACCEPT
-A INPUT -p tcp -m state --state NEW -m tcp --dport 22 -j ACCEPT
{REJECT}
-A FORWARD -j REJECT --reject-with icmp-host-prohibited
-A OUTPUT -d 169.254.0.0/16 -j InstanceServices
{ISCSI}
-A InstanceServices -d 169.254.0.0/16 -p tcp -m tcp -j REJECT --reject-with tcp-reset
COMMIT
"""
HTTPS_MIRROR = f"""set -e
{INSTALL} socat openssl; cd /root
openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost \
    -keyout mirror.pem -out mirror.crt; cat mirror.crt >> mirror.pem
systemd-run --collect --unit=mirror socat \
    OPENSSL-LISTEN:8443,bind=127.0.0.1,fork,reuseaddr,verify=0,cert=/root/mirror.pem TCP:{ROUTER}:80
docker tag "$(docker images --quiet clawfleet-base)" slim
"""
# As Ubuntu has them.
SUDO_RS = f"""set -e
{INSTALL} sudo sudo-rs
ln -s /usr/bin/sudo /usr/local/bin/sudo.ws; ln -s /usr/bin/sudo-rs /usr/local/bin/sudo
useradd --create-home --groups sudo ubuntu; echo ubuntu:lab-planted-password | chpasswd
cp -r /root/.ssh /home/ubuntu; chown -R ubuntu /home/ubuntu
"""


def status_through_the_proxy():
    command = f"curl -sm 10 -o /dev/null -w '%{{http_code}}' http://{decoys.INTERNET}/"
    return in_sandbox(BUILT, AGENT, command).stdout


def restart_the_gateway():
    hosts.restart(BUILT)
    wait_for(BUILT, "tailscale status >/dev/null")
    wait_for_gateway(BUILT)


def load_oracles_rules(host):
    hosts.run(host, "mkdir -p /etc/iptables; tee /etc/iptables/rules.v4 | iptables-restore", stdin=ORACLES_RULES)


def follow_the_page(host):
    section = (PROJECT / "docs/servers.md").read_text().partition("## Oracle Cloud")[2]
    sh(host, "set -e\n" + re.search(r"```sh\n(.*?)```", section, re.DOTALL)[1])


@pytest.fixture(scope="module", autouse=True)
def _hosts():
    decoys.start({})
    hosts.reset(NEW)
    solo.site(VARS)


def test_a_new_host_with_oracles_rules_is_refused_until_it_has_only_those_for_its_disk():
    sh(NEW, f"{INSTALL} iptables")
    load_oracles_rules(NEW)
    assert f"`{REJECT}` comes before ufw's" in solo.site(ON_THE_NEW_HOST, fails=True).text
    hosts.restart(NEW)
    assert "any user can reach the boot volume" in solo.site(ON_THE_NEW_HOST, fails=True).text
    assert not succeeds(NEW, "test -e /var/lib/clawfleet")
    follow_the_page(NEW)
    hosts.restart(NEW)
    assert "Oracle" not in solo.site(ON_THE_NEW_HOST, "--check").text


def test_a_built_host_with_oracles_rules_is_warned_and_keeps_those_for_its_disk():
    load_oracles_rules(BUILT)
    sh(BUILT, "/usr/lib/ufw/ufw-init force-reload; systemctl restart docker")
    assert status_through_the_proxy() == "000"
    assert f"{BUILT}: The iptables rule `{REJECT}` comes before ufw's" in solo.site(VARS).text
    follow_the_page(BUILT)
    restart_the_gateway()
    assert status_through_the_proxy() == "200"
    run = solo.site(VARS)
    assert run.idle
    assert "Oracle" not in run.text
    sh(BUILT, "ufw reload; ufw disable; ufw --force enable")
    assert ISCSI in sh(BUILT, "iptables --list-rules")


def test_sudo_rs_is_named_with_a_way_round():
    sh(NEW, SUDO_RS)
    login = {**ON_THE_NEW_HOST, "ansible_user": "ubuntu", "ansible_become_password": "lab-planted-password"}
    if tuple(map(int, version("ansible-core").split(".")[:2])) < (2, 22):
        assert "set ansible_become_exe: sudo.ws" in solo.site(login, "--check", fails=True).text
    assert solo.site({**login, "ansible_become_exe": "sudo.ws"}, "--check").changed[BUILT]


def test_the_address_that_a_nat_gives_the_gateway_is_refused_also_while_tailscale_is_down():
    assert status_through_the_proxy() == "200"
    # The relay's STUN server now sees the gateway at the address of the decoy site.
    nat = f"INPUT -t nat -p udp --dport 3478 -j SNAT --to-source {decoys.INTERNET}".split()
    call(*network.ENTER, "iptables", "--append", *nat)
    try:
        wait_for(
            BUILT,
            f"tailscale debug restun; tailscale status --json | grep {decoys.INTERNET}:",
            90,
        )
        assert solo.site(VARS).changed[BUILT]
    finally:
        call(*network.ENTER, "iptables", "--delete", *nat)
    assert status_through_the_proxy() == "403"
    sh(BUILT, "systemctl stop tailscaled")
    assert "clawfleet/egress" not in solo.site(VARS, "--diff").text
    assert status_through_the_proxy() == "403"
    solo.site({**VARS, "fleet_egress_deny_nat": False})
    assert status_through_the_proxy() == "200"


def test_an_https_mirror_that_the_gateway_trusts_serves_a_base_without_authorities(tmp_path):
    sh(BUILT, HTTPS_MIRROR)
    assert sh(BUILT, "docker run --rm --network none slim find /etc -name ca-certificates.crt") == ""
    image = {"name": "a", "base": "slim", "apt_mirror": "https://localhost:8443/debian", "packages": ["tree"]}
    play = tmp_path / "image.yml"
    tasks = [{"clawfleet.sandbox.sandbox_image": {**image, "fleet": "other"}}]
    play.write_text(json.dumps([{"hosts": BUILT, "gather_facts": False, "tasks": tasks}]))
    assert "certificate verify failed" in solo.playbook(play, VARS, fails=True).text
    sh(BUILT, "cp /root/mirror.crt /usr/local/share/ca-certificates; update-ca-certificates")
    assert solo.playbook(play, VARS).changed[BUILT]
    assert solo.playbook(play, VARS).quiet


@pytest.mark.skipif(not Path("/sys/fs/cgroup/memory").exists(), reason="only cgroup v1 lets one host lose it")
def test_without_a_memory_cgroup_a_new_host_is_refused_and_a_built_one_keeps_its_sandbox(tmp_path):
    for host in (NEW, BUILT):
        sh(host, "umount --lazy /sys/fs/cgroup/memory")
    assert "cgroup_enable=memory" in solo.site(ON_THE_NEW_HOST, fails=True).text
    sh(BUILT, f"docker rm --force {container_of(BUILT, AGENT)}; systemctl restart containerd docker")
    turn(BUILT, AGENT, "true")
    sandbox = container_of(BUILT, AGENT)
    assert sh(BUILT, f"docker inspect --format '{{{{.HostConfig.Memory}}}}' {sandbox}") == "0"
    assert f"{BUILT}: Its kernel has no memory cgroup" in solo.site(VARS).text
    assert container_of(BUILT, AGENT) == sandbox
    solo.playbook("playbooks/verify.yml", VARS, "-e", f"report_dir={tmp_path}", "-e", "verify_audit=false")
    checks = json.loads((tmp_path / "report.json").read_text())["checks"]
    assert [check["verdict"] for check in checks if check["attempt"] == "agents' memory is limited"] == ["note"]
    restart_the_gateway()
    assert "memory cgroup" not in solo.site(VARS).text
    assert container_of(BUILT, AGENT) is None
