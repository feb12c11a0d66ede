"""What large fleets use: rolling batches, tags, and several VPSs; and the smallest fleet."""

import json

import yaml
from harness.fleet import PROJECT, in_sandbox, lab_agents, playbook, sh, site, succeeds, turn
from lab import hosts
from lab.settings import SPARES

BRIDGE = "socat-bridge-archivist-vps"
SECOND = SPARES["spare-2"]


def test_a_failed_batch_leaves_later_ones_untouched():
    site("-e", "fleet_verify=false")
    sh("gateway-b", f"systemctl stop {BRIDGE}")
    agents = {**lab_agents("gateway-a"), "broken": {"sandbox": {"packages": ["no-such-package"]}}}
    stopped = site("-e", "fleet_batch=1", host_vars={"gateway-a": {"openclaw_agents": agents}}, fails=True)
    assert "no-such-package" in stopped.text
    assert not succeeds("gateway-b", f"systemctl is-active {BRIDGE}")
    finished = site("-e", "fleet_batch=50%", "-e", "fleet_verify=false")
    assert finished.output.count("PLAY [Build the gateways]") == 2
    assert succeeds("gateway-b", f"systemctl is-active {BRIDGE}")


def test_each_tag_mends_its_own_hosts_and_leaves_the_rest():
    key = "/etc/clawfleet/sshd/authorized_keys/lab-gateway-b-archivist"

    def mended(*options):
        sh("gateway-b", f"systemctl stop {BRIDGE}")
        sh("vps", f"rm -f {key}; systemctl stop clawfleet-sshd.socket")
        run = site(*options)
        found = (("gateway-b", f"systemctl is-active {BRIDGE}"), ("vps", "systemctl is-active clawfleet-sshd.socket"))
        verified = "Try each sandbox's paths" in run.output
        return [succeeds(*check) for check in (*found, ("vps", f"test -s {key}"))], verified

    assert mended("--tags", "gateways", "-e", "fleet_verify=false") == ([True, False, False], False)
    assert mended("--tags", "vps") == ([False, True, True], False)
    assert mended() == ([True, True, True], True)


def test_agents_of_one_gateway_use_different_vpss(tmp_path, agents):
    hosts.start(SECOND.name)
    connection = {"ansible_host": SECOND.address, "ansible_user": "root"}
    (tmp_path / "more.yml").write_text(json.dumps({"shared_vps": {"hosts": {SECOND.name: connection}}}))

    def run(name="site.yml", *options):
        variables = {"gateway-a": {"openclaw_agents": agents}}
        return playbook(name, "-i", str(tmp_path / "more.yml"), *options, host_vars=variables)

    def there(agent, command):
        return in_sandbox("gateway-a", agent, f"ssh -n vps '{command}'").stdout.split()

    def accounts(host):
        return sh(host, "ls /etc/clawfleet/sshd/authorized_keys | grep gateway-a || true").split()

    agents["clerk"]["vps"] = SECOND.name
    run()
    assert there("scout", "touch /workspace/first; hostname") == ["vps"]
    assert there("clerk", "touch /workspace/second; hostname; ls /workspace") == [SECOND.name, "second"]
    assert (accounts("vps"), accounts(SECOND.name)) == (["lab-gateway-a-scout"], ["lab-gateway-a-clerk"])
    run("playbooks/verify.yml", "-e", f"report_dir={tmp_path}", "-e", "verify_audit=false")
    assert run().idle

    agents["scout"]["vps"] = SECOND.name
    run()
    assert there("scout", "hostname; ls /workspace") == [SECOND.name, "second"]
    assert accounts("vps") == []
    assert succeeds("vps", "test -e /workspace/first && id lab-gateway-b-archivist")
    assert run().idle


def test_one_gateway_alone_is_a_fleet(tmp_path):
    lab, host = PROJECT / "inventories/lab", "gateway-b"
    connection = yaml.safe_load((lab / "hosts.yml").read_text())["openclaw_gateways"]["hosts"][host]
    (tmp_path / "hosts.yml").write_text(json.dumps({"openclaw_gateways": {"hosts": {host: connection}}}))
    for name in ("group_vars", "host_vars"):
        (tmp_path / name).symlink_to(lab / name)
    alone = {"inventory": tmp_path, "host_vars": {host: {"openclaw_agents": {"archivist": {}}}}}
    assert "WARNING" not in playbook("site.yml", **alone).output
    assert "42" in turn(host, "archivist", "expr 6 '*' 7")
    assert not succeeds(host, f"systemctl is-active {BRIDGE}")
    assert playbook("site.yml", **alone).idle
