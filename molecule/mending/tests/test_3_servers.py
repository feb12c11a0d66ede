"""What real servers go through: a renamed card, a resolver's socket, and upgrades of Squid and HAProxy.

The hosts are put back to how the first release left them. Each fault is shown, and then one run mends them all.
"""

import json
import re
from contextlib import contextmanager

import pytest
from harness.fleet import assert_nothing_is_left, in_sandbox, playbook, sh, site, succeeds, wait_for
from lab import decoys, hosts
from lab.settings import ROUTER

A, B, VPS = "gateway-a", "gateway-b", "vps"
SSH, WEB = 2222, 8088
PUBLIC_WEB = {B: {"ufw_allow": [f"{WEB}/tcp"]}}
RECORD = "/var/lib/clawfleet/records/packages.json"
SSHD_UNIT = "/etc/systemd/system/clawfleet-sshd@.service"
APT = "DEBIAN_FRONTEND=noninteractive apt-get --yes --quiet"
RULES_FOR_ONE_CARD = f"""set -e
ufw allow in on eth0 to any port {SSH} proto tcp comment clawfleet:lab:ssh
ufw allow in on eth0 to any port {WEB} proto tcp comment clawfleet:lab:allow
ufw show added | grep ':lab:ssh' | grep -v eth0 | sed 's/^ufw //; s/ comment.*//' | xargs -r -L1 ufw delete
systemd-run --collect --unit=web socat TCP-LISTEN:{WEB},fork,reuseaddr PIPE
"""
RESOLVERS = f"""set -e
[ -e /root/resolv.kept ] || cp -a /etc/resolv.conf /root/resolv.kept
apt-get update --quiet; {APT} install systemd-resolved libnss-resolve nscd
mkdir -p /etc/systemd/resolved.conf.d
printf '[Resolve]\\nDNS={ROUTER}\\n' > /etc/systemd/resolved.conf.d/lab.conf
systemctl reload dbus; systemctl restart systemd-resolved nscd
grep -q /run/resolvconf$ {SSHD_UNIT} || echo 'BindReadOnlyPaths=-/run/systemd/resolve -/run/resolvconf' >> {SSHD_UNIT}
systemctl daemon-reload
"""
NO_RESOLVERS = f"""{APT} purge systemd-resolved libnss-resolve nscd
rm -rf /etc/systemd/resolved.conf.d /run/systemd/resolve /run/nscd
[ ! -e /root/resolv.kept ] || mv /root/resolv.kept /etc/resolv.conf
"""


def dial(address, port):
    return f"timeout 2 bash -c '</dev/tcp/{address}/{port}'"


@contextmanager
def card_renamed(name):
    rename = f"ip link set {{0}} down; ip link set {{0}} name {{1}} up; ip route replace default via {ROUTER}"
    sh(B, rename.format("eth0", name))
    try:
        yield
    finally:
        sh(B, rename.format(name, "eth0"))


def open_from_outside():
    return [port for port in (SSH, WEB) if succeeds(VPS, dial(hosts.ADDRESSES[B], port))]


def open_to_containers(network):
    image = sh(B, "docker images -q clawfleet-sandbox").split()[0]
    own = sh(B, f"docker network inspect --format '{{{{(index .IPAM.Config 0).Subnet}}}}' {network}")
    address = sh(B, f"ip -o route show {own}").split(" src ")[1].split()[0]
    script = "".join(f"{dial(address, port)} && echo {port}\n" for port in (SSH, WEB))
    done = hosts.run(B, f"docker run --rm -i --network {network} {image} bash -s", stdin=f"{script}true\n")
    return [int(port) for port in done.stdout.split()]


def name_gets_out(name):
    done = in_sandbox(A, "scout", f"ssh -n vps 'getent hosts {name}.test; echo done'")
    assert "done" in done.stdout, done.stderr
    return f"{name}.test" in decoys.QUERY_LOG.read_text()


def install_as_at_first(host, package):
    """Masked, so that Debian's scripts note nothing about the unit."""
    sh(host, f"systemctl mask {package}; {APT} install {package}; systemctl unmask {package}")
    sh(host, f"systemctl disable {package}; rm -f /var/lib/systemd/deb-systemd-helper-enabled/{package}.service.*")
    installed = json.loads(sh(host, f"cat {RECORD}"))["installed"] | {package: None}
    hosts.run(host, f"cat > {RECORD}", stdin=json.dumps({"format": 1, "installed": installed}))


def upgrade(host, *packages):
    sh(host, f"{APT} install --reinstall {' '.join(packages)}")


def state(host, unit):
    return sh(host, f"systemctl is-enabled {unit}; systemctl is-active {unit}; true").split()


def failed_checks(folder, *options, fails):
    playbook("playbooks/verify.yml", "-e", f"report_dir={folder}", "-e", "verify_audit=false", *options, fails=fails)
    checks = json.loads((folder / "report.json").read_text())["checks"]
    return {check["attempt"]: check["cause"] for check in checks if check["verdict"] in ("fail", "unproven")}


def packages(folder, host, **options):
    path = folder / "packages.yml"
    task = {"clawfleet.sandbox.apt_packages": options}
    path.write_text(json.dumps([{"hosts": host, "become": True, "gather_facts": False, "tasks": [task]}]))
    return playbook(path)


@pytest.fixture(scope="module")
def _planted():
    decoys.start({})
    try:
        sh(B, RULES_FOR_ONE_CARD)
        sh(VPS, RESOLVERS)
        for host, package in ((A, "squid"), (B, "haproxy"), (VPS, "haproxy")):
            install_as_at_first(host, package)
        sh(VPS, "echo '# for my own site' >> /etc/haproxy/haproxy.cfg")
        upgrade(A, "squid")
        upgrade(VPS, "haproxy")
        yield
    finally:
        sh(B, "systemctl stop web; docker network rm later; true")
        sh(VPS, f"{APT} purge haproxy; {NO_RESOLVERS}")
        sh(A, f"systemctl kill --signal=KILL squid; {APT} purge squid")


@pytest.fixture(scope="module")
def mended(_planted):
    owners = sh(VPS, "systemctl show --property=MainPID --value haproxy")
    return site("--diff", host_vars=PUBLIC_WEB), owners


@pytest.mark.usefixtures("_planted")
def test_the_faults_are_real_and_verify_names_those_that_it_can_see(tmp_path):
    assert open_from_outside() == [SSH, WEB]
    with card_renamed("ens3"):
        assert open_from_outside() == []
    assert name_gets_out("before")
    assert state(A, "squid") == ["enabled", "active"]
    wait_for(A, r"ss -Hltn | grep -E ' (\*|0\.0\.0\.0|\[::\]):3128 '", 30)
    failed = failed_checks(tmp_path, fails=True)
    assert "it has no network on the VPS" in failed
    assert "SSH stays open if a network card is renamed" in failed
    assert "io.systemd.Resolve" in failed["agents' sessions see no socket under /run, such as a resolver's"]


def test_no_rule_is_taken_away_while_the_firewall_is_mended(mended):
    changes = re.findall(r"^\+\+\+ after: ufw rule .*\n.*\n-(.*)", mended[0].output, re.MULTILINE)
    assert set(changes) == {"absent"}


@pytest.mark.usefixtures("mended")
@pytest.mark.parametrize("name", ["ens3", "wan0"])
def test_ssh_and_public_ports_outlast_the_cards_name(name):
    with card_renamed(name):
        sh(B, "ufw reload")
        assert open_from_outside() == [SSH, WEB]


@pytest.mark.usefixtures("mended")
def test_ufw_alone_keeps_containers_from_them_even_on_a_later_network():
    sh(B, "docker network create later; nft delete table inet clawfleet")
    try:
        networks = ("bridge", "later", "clawfleet-archivist")
        assert [open_to_containers(network) for network in networks] == [[], [], []]
        sh(B, "iptables --insert ufw-user-input --jump ACCEPT")
        assert [open_to_containers(network) for network in networks] == [[SSH, WEB]] * 3
    finally:
        sh(B, "nft --file /etc/clawfleet/fence.nft; ufw reload")


@pytest.mark.usefixtures("mended")
def test_no_name_gets_out_of_the_vps():
    assert not name_gets_out("after")
    assert in_sandbox(A, "scout", "ssh -n vps 'find /run -type s'").stdout == ""
    assert {"/run/nscd/socket", "/run/dbus/system_bus_socket"} <= set(sh(VPS, "find /run -type s").split())


@pytest.mark.usefixtures("mended")
def test_stock_services_are_off_and_stay_off_through_an_upgrade():
    for host, package in ((A, "squid"), (B, "haproxy")):
        assert state(host, package) == ["disabled", "inactive"]
        upgrade(host, package)
        assert state(host, package) == ["disabled", "inactive"]


def test_a_service_that_the_owner_runs_is_left_alone(mended, tmp_path):
    run, pid = mended
    assert "haproxy.service stays on" in run.text
    assert state(VPS, "haproxy") == ["enabled", "active"]
    assert sh(VPS, "systemctl show --property=MainPID --value haproxy") == pid
    try:
        sh(B, "systemctl enable --now haproxy")
        upgrade(B, "haproxy")
        assert packages(tmp_path, B, name=["haproxy"]).quiet
        assert state(B, "haproxy") == ["enabled", "active"]
    finally:
        sh(B, "systemctl disable --now haproxy")


@pytest.mark.usefixtures("mended")
def test_a_new_install_is_not_started_by_its_upgrade(tmp_path):
    sh(A, f"{APT} purge squid")
    packages(tmp_path, A, name=["squid"])
    upgrade(A, "squid")
    assert state(A, "squid") == ["disabled", "inactive"]


@pytest.mark.usefixtures("mended")
def test_the_next_run_is_idle_and_verify_passes(tmp_path):
    assert_nothing_is_left(host_vars=PUBLIC_WEB)
    assert failed_checks(tmp_path, fails=False) == {}


@pytest.mark.usefixtures("mended")
def test_a_lost_denial_is_seen_and_put_back_in_front_and_public_egress_still_resolves(tmp_path):
    sh(B, f"ufw delete deny in on docker+ to any port {SSH} proto tcp")
    assert open_to_containers("bridge") == [SSH]
    failed = failed_checks(tmp_path, "--limit", B, fails=True)
    assert list(failed) == ["ufw keeps containers from SSH and the public ports"]
    try:
        site("--limit", f"{B},{VPS}", host_vars={VPS: {"shared_vps_egress": "public"}})
        assert open_to_containers("bridge") == []
        assert open_from_outside() == [SSH]
        wait_for(VPS, "getent hosts ready.test", 30)
        assert name_gets_out("granted")
        assert in_sandbox(A, "scout", "ssh -n vps 'find /run -type s'").stdout == ""
    finally:
        site("--limit", VPS)
