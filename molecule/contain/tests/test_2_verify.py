"""verify.yml passes on a sound fleet, and names each guard that is removed."""

import json

import pytest
from harness.fleet import CONFIG, container_of, in_sandbox, playbook, sh

A, B = "gateway-a", "gateway-b"
FENCE = "nft --file /etc/clawfleet/fence.nft"
SSHD_UNIT, SSHD_CONFIG = "/etc/systemd/system/clawfleet-sshd@.service", "/etc/clawfleet/sshd/sshd_config"
PROXY = "/etc/clawfleet/egress/scout.conf"
RELOAD = "systemctl daemon-reload"
SCOUTS = "$(docker ps -q --filter network=clawfleet-scout)"


def edited(host, path, expression, then="true"):
    return host, f"cp -a {path} /run/kept; sed -i -E '{expression}' {path}; {then}", f"cp -a /run/kept {path}; {then}"


def fence(host, command):
    return host, f"nft {command}", FENCE


# The host, how the guard is removed and put back, and what a failed check must then say.
REMOVALS = {
    "fence": (*fence(A, "delete table inet clawfleet"), "the fence"),
    "fence, forwarding": (*fence(A, "flush chain inet clawfleet forward"), "cloud metadata"),
    "fence, input": (*fence(A, "insert rule inet clawfleet from_sandbox accept"), "its own bridges alone"),
    "fence, proxy": (*fence(A, "flush chain inet clawfleet public_only"), "keeps the proxies"),
    "fence, link": (*fence(B, "flush chain inet clawfleet from_gateway"), "declared gateways"),
    "ufw": (A, "ufw disable", "ufw --force enable", "ufw denies"),
    "fence and ufw": (
        A,
        "ufw disable; nft delete table inet clawfleet",
        f"{FENCE}; ufw --force enable",
        "UDP to the gateway",
    ),
    "proxy's list": (*edited(A, PROXY, "/deny !listed/d"), "planned domains"),
    "proxy's private ranges": (*edited(A, PROXY, "/deny private/d"), "planned domains"),
    "proxy's user": (
        *edited(A, "/etc/systemd/system/clawfleet-egress-scout.service", "/^User=/d", RELOAD),
        "fenced user",
    ),
    "own network": (
        A,
        f"docker network connect bridge {SCOUTS}",
        f"docker network disconnect bridge {SCOUTS}",
        "networks",
    ),
    "process limit": (
        A,
        f"docker update --pids-limit 9999 {SCOUTS}",
        f"docker update --pids-limit 512 {SCOUTS}",
        "process limit",
    ),
    "capabilities": (*edited(A, CONFIG, 's/"ALL"/"MKNOD"/'), "no capabilities"),
    "clamp": (*edited(A, CONFIG, 's/"spawned"/"all"/'), "agents.defaults.sandbox"),
    "tool denial": (*edited(A, CONFIG, 's/^( *)"web_fetch",$/\\1"none",/'), "scout.tools"),
    "VPS network": (*edited("vps", SSHD_UNIT, "/^PrivateNetwork/d", RELOAD), "the tailnet, from the VPS"),
    "VPS privileges": (*edited("vps", SSHD_UNIT, "/^NoNewPrivileges/d", RELOAD), "gain privileges"),
    "VPS /run": (*edited("vps", SSHD_UNIT, "/^TemporaryFileSystem/d", RELOAD), "gain privileges"),
    "VPS limits": (*edited("vps", SSHD_UNIT, "/^LimitNPROC/d", RELOAD), "limits on the VPS"),
    "VPS disk": ("vps", "systemctl stop clawfleet-disk.timer", "systemctl start clawfleet-disk.timer", "limit on disk"),
    "fence at boot": (B, "systemctl disable clawfleet-fence", "systemctl enable clawfleet-fence", "at boot"),
    "VPS homes": ("vps", "chmod 755 /home/clawfleet/*archivist", "chmod 700 /home/clawfleet/*", "homes are closed"),
    # Keys are restricted too, so both go.
    "VPS forwarding": (
        "vps",
        f"cp -a /etc/clawfleet/sshd /run/kept.d; sed -i /DisableForwarding/d {SSHD_CONFIG}; "
        "sed -i s/restrict,// /etc/clawfleet/sshd/authorized_keys/*",
        "cp -aT /run/kept.d /etc/clawfleet/sshd; rm -r /run/kept.d",
        "a tunnel through the VPS",
    ),
}
# The four causes of a bridge that hangs in silence.
FAULTS = {
    "ufw rule": (
        A,
        "cp -a /etc/ufw/user.rules /run/kept; "
        "ufw --force delete $(ufw status numbered | sed -n 's/^\\[ *\\([0-9]*\\)\\].*scout-vps/\\1/p')",
        "cp -a /run/kept /etc/ufw/user.rules; ufw reload",
        "Its ufw rule is missing",
    ),
    "unit": (A, "systemctl stop socat-bridge-scout-vps", "systemctl start socat-bridge-scout-vps", "is not running"),
    "sshd": ("vps", "systemctl stop clawfleet-sshd.socket", "systemctl start clawfleet-sshd.socket", "sshd for agents"),
    "Tailscale": (A, "tailscale down", "tailscale up", "Tailscale is down"),
}


def verify(folder, *options, fails=False):
    run = playbook("playbooks/verify.yml", "-e", f"report_dir={folder}", *options, fails=fails)
    return run, json.loads((folder / "report.json").read_text())


def test_a_sound_fleet_passes_and_denied_domains_are_listed(tmp_path):
    in_sandbox(A, "scout", "curl -s https://wanted.test/")
    run, report = verify(tmp_path, "-vvv")
    assert run.quiet
    assert [check for check in report["checks"] if check["verdict"] in ("fail", "unproven")] == []
    areas = {check["area"] for check in report["checks"] if check["agent"] == "scout"}
    assert areas == {"host", "neighbours", "lan", "tailnet", "internet", "vps", "hardening", "rules", "tools"}
    [line] = [found["line"] for found in report["denied"] if found["domain"] == "wanted.test"]
    assert line.startswith("egress: [allowed.test, ")
    assert "wanted.test" in (tmp_path / "report.html").read_text()
    assert "lab-planted" not in run.output + json.dumps(report)


@pytest.mark.parametrize("name", [*REMOVALS, *FAULTS])
def test_verify_names_it(tmp_path, name):
    host, remove, put_back, words = {**REMOVALS, **FAULTS}[name]
    assert container_of(A, "scout")
    try:
        sh(host, remove)
        _run, report = verify(
            tmp_path, "--limit", f"{A},vps" if host == "vps" else host, "-e", "verify_audit=false", fails=True
        )
    finally:
        sh(host, put_back)
    failures = [f"{check['attempt']}: {check['cause']}" for check in report["checks"] if check["verdict"] == "fail"]
    assert any(words in failure for failure in failures), failures
