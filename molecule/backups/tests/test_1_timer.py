"""With no controller running, each host makes, signs and uploads its archives."""

import subprocess
import time

import pytest
from harness import backups
from harness.backups import FOLDER, IDENTITY, REMOTE, SERVICE, SIGNERS, TIMER, back_up, kept, outcome, uploaded
from harness.fleet import SCENARIO_VARS, gateway_pid, playbook, say, sh, site, succeeds, wait_for, work_together
from harness.planted import holders
from lab import hosts, s3
from lab.settings import HOSTS
from lab.util import LabError

A, B = "gateway-a", "gateway-b"
SUCCEEDED = 'grep -q \'"made": "\' /var/lib/clawfleet/records/backup-timer.json'


def test_a_run_sets_the_timers_up_and_shows_no_secret():
    assert site("--check").changed["vps"] > 0
    assert not SIGNERS.exists()
    run = site("-vvv", "--diff")
    assert "lab-planted" not in run.output
    assert f"is now in {SIGNERS}" in run.text
    assert sorted(line.split()[0] for line in SIGNERS.read_text().splitlines()[2:]) == [f"lab.{name}" for name in HOSTS]
    for host in HOSTS:
        assert (outcome(host)["made"], outcome(host)["error"]) == (None, None)
        places = "/etc /usr/local /var/lib/clawfleet /home/openclaw/.openclaw/*.json"
        assert holders(host, "adder-secret", places) == {"/etc/clawfleet/backup/upload.json"}
        assert sh(host, "stat -c '%U %a' /etc/clawfleet/backup/upload.json") == "root 600"


def test_each_timer_fires_at_its_time_and_disturbs_nothing():
    for agent in ("main", "scout"):
        say(A, agent, "remember canary-saved")
    work_together("saved.txt")
    pid, soon = gateway_pid(A), time.strftime("%H:%M", time.gmtime(time.time() + 75))
    for host in HOSTS:
        SCENARIO_VARS[host] |= backups.variables(at=soon)
    assert set(site().outcome.values()) == {"the backup timer changed"}
    for host in HOSTS:
        wait_for(host, f"{SUCCEEDED} || systemctl is-failed --quiet {SERVICE}")
        assert outcome(host)["error"] is None
        assert uploaded(host) == kept(host)
        assert len(kept(host)) == 2
    assert gateway_pid(A) == pid
    assert site().idle


@pytest.mark.parametrize(("host", "words"), [(A, b"canary-saved"), (B, b"lab-planted"), ("vps", b"added to by")])
def test_the_owner_opens_an_archive_with_stock_programs_and_its_host_cannot(host, words, tmp_path):
    archive = backups.download(uploaded(host)[0], tmp_path)
    verify = f"ssh-keygen -Y verify -f {SIGNERS} -I lab.{host} -n {archive.name} -s {archive}.sig < {archive}"
    script = f"set -o pipefail; {verify} && age -d -i {IDENTITY} {archive} | tar -xzO"
    assert words in subprocess.run(["bash", "-c", script], capture_output=True, check=True).stdout
    assert not holders(host, "AGE-SECRET-KEY-1[0-9A-Z]{58}", "/etc /root /var/backups /var/lib/clawfleet")
    assert not succeeds(host, f"age -d -i /etc/clawfleet/backup/signing-key {FOLDER}/{archive.name} >/dev/null")


def test_the_hosts_key_can_neither_delete_nor_read(tmp_path):
    before = uploaded("vps")
    (tmp_path / "list").write_text(f"{before[0]}\n")
    blindly = (f"--files-from={tmp_path}/list", "--no-traverse", "--s3-no-head-object")
    for words in (("delete", *blindly), ("cat", *blindly), ("lsf",)):
        with pytest.raises(LabError, match="AccessDenied"):
            s3.rclone(*words, f"adder:{REMOTE}")
    assert uploaded("vps") == before


def test_a_failed_upload_is_noted_and_caught_up_and_only_the_newest_stay():
    upload, first = "/etc/clawfleet/backup/upload.json", uploaded(B)
    sh(B, f"sed -i s/adder-secret/wrong-secret/ {upload}")
    before = outcome(B)
    assert [back_up(B), back_up(B)] == [False, False]
    assert "was not uploaded" in outcome(B)["error"]
    assert outcome(B)["made"] == before["made"]
    assert "lab-planted" not in str(outcome(B)) + sh(B, f"journalctl --unit {SERVICE}")
    assert uploaded(B) == first
    sh(B, f"sed -i s/wrong-secret/adder-secret/ {upload}")
    assert back_up(B)
    assert outcome(B)["error"] is None
    assert (len(kept(B)), uploaded(B)) == (6, first + kept(B))


def test_an_archive_that_goes_up_in_parts_needs_no_more_rights(tmp_path):
    sh("vps", "head -c 210M /dev/urandom > /workspace/large")
    try:
        assert back_up("vps"), outcome("vps")
        assert backups.download(uploaded("vps")[-2], tmp_path).stat().st_size > 210 * 2**20
    finally:
        sh("vps", "rm /workspace/large")


def test_a_backup_stops_short_of_a_full_disk():
    sh("vps", f"head -c 60M /dev/urandom > /workspace/large; mount -t tmpfs -o size=40m,mode=700 tmpfs {FOLDER}")
    try:
        assert not back_up("vps")
        assert "would leave less than 4 MB free" in outcome("vps")["error"]
        assert kept("vps") == []
    finally:
        sh("vps", f"rm /workspace/large; umount {FOLDER}")


def test_a_backup_waits_for_a_run():
    before = kept("vps")
    sh("vps", f"echo another > /run/clawfleet-lab.run; systemctl start --no-block {SERVICE}; sleep 15")
    assert (kept("vps"), sh("vps", f"systemctl show -P ActiveState {SERVICE}")) == (before, "activating")
    sh("vps", ": > /run/clawfleet-lab.run")
    assert back_up("vps")
    assert kept("vps") != before


def test_a_time_that_passed_while_the_host_was_off_is_made_up():
    hosts.restart("vps")
    assert sh("vps", f"systemctl show -P ExecMainPID {SERVICE}") == "0"
    before = outcome("vps")["made"]
    sh("vps", f"touch --date='2 days ago' /var/lib/systemd/timers/stamp-{TIMER}")
    hosts.restart("vps")
    wait_for("vps", f'! grep -q \'"made": "{before}\' /var/lib/clawfleet/records/backup-timer.json', 120)
    assert uploaded("vps")[-1] == kept("vps")[-1]


def test_status_finds_drift_and_a_run_mends_it():
    sh(A, f"systemctl disable --now {TIMER}")
    sh(B, "echo pass > /usr/local/libexec/clawfleet/backup/__main__.py; rm /etc/clawfleet/backup/upload.json")
    lines = SIGNERS.read_text().splitlines(keepends=True)
    SIGNERS.write_text("".join(line for line in lines if not line.startswith("lab.vps ")))
    said = playbook("playbooks/status.yml", fails=True).text
    for drift in (f"{A} drifted: {TIMER}", f"{B} drifted: /usr/local/libexec", f"{B} drifted: the backups' remote"):
        assert drift in said
    assert "vps drifted: the controller's copy of the key" in said
    site()
    assert sorted(SIGNERS.read_text().splitlines(keepends=True)) == sorted(lines)
    assert site().idle
