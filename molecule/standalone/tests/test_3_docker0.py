"""An engine that is already there, the two bridges on docker0, and a base image from a registry."""

import json

from harness.fleet import sh, succeeds, wait_for
from lab import hosts

HOST = "gateway-a"
UNITS = ["socat-bridge-docker0-gateway", "socat-bridge-docker0-vps-ssh"]
LISTENERS = "ss -Hltnp | awk '/socat/ {print $4}' | sort"


def bridges(play, **options):
    return play(HOST, "socat_bridges", "ufw", socat_bridges_vps_address=sh("vps", "tailscale ip -4"), **options)


def expect_listeners(address):
    wait_for(HOST, f"[ $({LISTENERS} | grep -c '^{address}%') = 2 ]", 60)
    assert sh(HOST, LISTENERS).split() == [f"{address}%docker0:18789", f"{address}%docker0:2222"]


def test_snap_docker_and_too_little_memory_are_named_together(play):
    sh(HOST, "mkdir -p /snap/bin; ln -s /usr/bin/snap /snap/bin/docker")
    run = play(HOST, {"clawfleet.sandbox.host_info": {"docker": True, "minimum_memory_mb": 10**7}}, fails=True)
    sh(HOST, "rm -r /snap")
    assert "Its Docker is a snap" in run.text
    assert "openclaw_minimum_memory_mb" in run.text


def test_someone_elses_unit_is_taken_over_only_on_request(play):
    assert "socat_bridges_vps_address is not set" in play(HOST, "socat_bridges", fails=True).text
    path = f"/etc/systemd/system/{UNITS[0]}.service"
    sh(HOST, f"printf '[Service]\\nExecStart=/bin/sleep 999\\n' > {path}")
    assert f"We did not write {path}" in bridges(play, fails=True).text
    bridges(play, socat_bridges_adopt=True)
    assert "sleep 999" in sh(HOST, f"cat {path}.before-clawfleet-*")


def test_bridges_wait_for_a_docker_that_comes_later_on_another_address(play):
    assert sh(HOST, f"systemctl is-active {' '.join(UNITS)}").split() == ["active", "active"]
    assert sh(HOST, LISTENERS) == ""
    sh(HOST, """mkdir -p /etc/docker; echo '{"bip": "10.77.0.1/24"}' > /etc/docker/daemon.json""")
    sh(HOST, "apt-get install --yes --quiet docker.io docker-cli")
    expect_listeners("10.77.0.1")
    sh(HOST, "sed -i s/10.77/10.213/ /etc/docker/daemon.json; systemctl restart docker")
    expect_listeners("10.213.0.1")


def test_the_installed_engine_is_kept_and_subnets_avoid_its_routes(play):
    pid = sh(HOST, "pidof dockerd")
    play(HOST, "docker", docker_agent_networks=[{"name": "one"}])
    assert sh(HOST, "pidof dockerd") == pid
    network = json.loads(sh(HOST, "docker network inspect clawfleet-one"))[0]
    assert network["IPAM"]["Config"][0]["Subnet"] == "10.213.1.0/28"


def test_a_base_image_is_pulled_from_a_registry(play):
    sh(HOST, "apt-get install --yes --quiet docker-registry mmdebstrap; useradd --uid 1234 claw")
    registry = "version: 0.1\nstorage: {inmemory: {}}\nhttp: {addr: '127.0.0.1:5000'}\n"
    hosts.run(HOST, "cat > /etc/docker/registry/config.yml; systemctl restart docker-registry", stdin=registry)
    base = "localhost:5000/debian:trixie"
    settings = {"sandbox_image_bootstrap": False, "sandbox_image_base": base, "sandbox_image_user": "claw"}
    assert f"Cannot pull {base}" in play(HOST, "sandbox_image", fails=True, **settings).text
    bootstrap = "setsid -w mmdebstrap --quiet --variant=minbase trixie - 'deb http://192.0.2.1/debian trixie main'"
    sh(HOST, f"{bootstrap} | docker import - {base} && docker push {base} && docker rmi {base}")
    play(HOST, "sandbox_image", **settings)
    assert play(HOST, "sandbox_image", **settings).quiet
    assert (
        sh(HOST, "docker run --rm $(docker images -q clawfleet-sandbox) id")
        == "uid=1234(sandbox) gid=1234(sandbox) groups=1234(sandbox)"
    )
    typo = [{"name": "typo", "packages": ["no-such-package"]}]
    assert "no-such-package" in play(HOST, "sandbox_image", sandbox_image_list=typo, fails=True, **settings).text


def test_a_container_on_docker0_uses_the_bridge_once_ufw_opens_it(play):
    banner = "timeout 5 bash -c 'exec 3<>/dev/tcp/10.213.0.1/2222; echo SSH-2.0-test >&3; head -n1 <&3'"
    probe = f"docker run --rm $(docker images -q clawfleet-sandbox) {banner}"
    assert not succeeds(HOST, probe)
    bridges(play)
    assert sh(HOST, probe).startswith("SSH-2.0-")
    assert bridges(play).quiet


def test_a_container_on_docker0_does_not_reach_ssh():
    probe = "docker run --rm $(docker images -q clawfleet-sandbox) timeout 2 bash -c '</dev/tcp/10.213.0.1/22'"
    assert not succeeds(HOST, probe)
    sh(HOST, "ufw delete deny in on docker+ to any port 22 proto tcp")
    assert succeeds(HOST, probe)


def test_a_neighbour_with_a_route_to_the_address_cannot_use_the_bridge():
    sh("vps", f"ip route add 10.213.0.1 via {hosts.ADDRESSES[HOST]}")
    sh(HOST, "ufw disable; systemd-run --unit=loose socat TCP-LISTEN:2223,bind=10.213.0.1,fork PIPE")
    wait_for("vps", "timeout 2 bash -c '</dev/tcp/10.213.0.1/2223'", 20)
    assert not succeeds("vps", "timeout 2 bash -c '</dev/tcp/10.213.0.1/2222'")
    sh(HOST, "systemctl stop loose")
