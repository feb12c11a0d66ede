"""Hosts are lost, and come back from their backups with other uids and addresses."""

import shutil
import sqlite3
import stat
import tarfile
from contextlib import closing

import pytest
from harness.fleet import WORKSPACES, ask, gateway_pid, in_sandbox, playbook, sh, site, succeeds, work_together
from lab import hosts

A = "gateway-a"
KEYS = "/var/lib/clawfleet/ssh/*/id_ed25519 /var/lib/clawfleet/link ~openclaw/.openclaw/clawfleet-secrets.json"
SAVED = {A: f"{WORKSPACES} {KEYS}", "vps": "/workspace /home/clawfleet/lab-* /etc/clawfleet/sshd/host_key"}
STATE_DATABASE = "/home/openclaw/.openclaw/state/openclaw.sqlite"
LITTER = "echo words > notes.txt; ln -sf /etc/shadow bait; ln -sfn /etc way-out; ln -f notes.txt twin"


def picture(host):
    found = f"find {SAVED[host]}"
    acls = f"{found} ! -type l -print0 | sort -z | xargs -0 getfacl --absolute-names" if host == "vps" else ""
    listed = f"{found} -printf '%p %y %u:%g %m %l\\n' | sort; {found} -type f -exec sha256sum {{}} + | sort; {acls}"
    return sh(host, listed).splitlines()


def restore(folder, host, *options, fails=False):
    settings = ("-e", f"backup_dir={folder}", "-e", f"restore_hosts={host}")
    return playbook("playbooks/restore.yml", *settings, *options, fails=fails)


def archive_of(folder, host):
    return max(folder.glob(f"lab.{host}.*.tar.gz"))


def lease_ends(archive, scratch):
    with tarfile.open(archive) as tar:
        (scratch / "state").write_bytes(tar.extractfile(f"files{STATE_DATABASE}").read())
    with closing(sqlite3.connect(scratch / "state")) as saved:
        return saved.execute("SELECT expires_at FROM state_leases WHERE scope = 'gateway-owner'").fetchall()


def replace(host):
    """The new machine has another name, and has given the old one's uids and gids to others."""
    hosts.reset(host)
    sh(host, "hostname replacement; for n in 1 2 3 4; do useradd --system system$n; useradd person$n; done")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("daytwo") / "backups"


@pytest.fixture(scope="module")
def pictures():
    return {}


def test_a_backup_is_private_and_disturbs_nothing(folder, pictures, tell, tmp_path):
    tell("saved")
    work_together("saved.txt")
    shared = f"cd /workspace; mkdir -p kept; cd kept; {LITTER}; setfacl -m u:lab-gateway-b-archivist:r notes.txt"
    assert in_sandbox(A, "scout", f"set -e; {LITTER}; ssh -n vps 'set -e; {LITTER}; {shared}'").returncode == 0
    pid = gateway_pid(A)
    run = playbook("playbooks/backup.yml", "-e", f"backup_dir={folder}", "-vvv", "--diff")
    pictures.update({host: picture(host) for host in SAVED})

    assert [word for word in ("lab-planted", "PRIVATE KEY", "canary-", "H4sI") if word in run.output] == []
    assert gateway_pid(A) == pid
    # A slow machine reaches the restore only after the lease has run out by itself.
    assert lease_ends(archive_of(folder, A), tmp_path) == [(0,)]
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    for host in SAVED:
        archive = archive_of(folder, host)
        assert stat.S_IMODE(archive.stat().st_mode) == 0o600
        assert archive.name in sh(host, "cat /var/lib/clawfleet/records/backup.json")
        assert sh(host, "find /root/.ansible -name '*.tar.gz'") == ""
        with tarfile.open(archive) as tar:
            assert {entry.issym() for entry in tar if entry.name.endswith(("/bait", "/way-out"))} == {True}


def test_a_host_with_data_is_not_overwritten(folder, pictures):
    pid = gateway_pid(A)
    assert "restore_replace=true" in restore(folder, A, fails=True).text
    assert "restore_hosts=" in playbook("playbooks/restore.yml", fails=True).text
    assert "restore_hosts=" in restore(folder, "gateway-aa", fails=True).text
    assert (gateway_pid(A), picture(A)) == (pid, pictures[A])


def test_a_damaged_or_foreign_archive_leaves_the_bare_host_bare(folder, tmp_path):
    replace(A)
    sh(A, "touch /run/untouched")
    damaged = bytearray(archive_of(folder, A).read_bytes())
    damaged[len(damaged) // 2] ^= 1
    (tmp_path / archive_of(folder, A).name).write_bytes(damaged)
    shutil.copy(archive_of(folder, "vps"), tmp_path)

    run = restore(tmp_path, f"{A},vps", "-e", "restore_replace=true", fails=True)
    assert "is damaged" in run.text
    assert set(run.changed.values()) == {0}
    foreign = restore(folder, A, "-e", f"restore_file={archive_of(folder, 'vps')}", fails=True)
    assert f"a backup of vps of fleet lab, not of {A}" in foreign.text
    assert "nothing to back up" in playbook("playbooks/backup.yml", "-e", f"backup_dir={tmp_path}", fails=True).text
    assert restore(folder, A, "--check").changed[A] > 0
    assert sh(A, "find /etc /home /opt /var/lib -newer /run/untouched -path '*claw*'") == ""


def test_a_gateway_comes_back_with_its_history_and_files(folder, pictures, remembers):
    assert "lab-planted" not in restore(folder, A, "-vvv", "--diff").output
    with tarfile.open(archive_of(folder, A)) as tar:
        assert int(sh(A, "id -u openclaw")) != tar.getmember(f"files{WORKSPACES}").uid
    assert picture(A) == pictures[A]
    assert remembers("saved") == {True}
    assert "written by lab-gateway-a-scout" in work_together("restored.txt")[1]
    assert restore(folder, A).quiet


def test_the_other_gateway_has_learnt_its_address():
    assert "I AM archivist" in ask(A, "scout", "archivist@gateway-b", "WHO ARE YOU")


def test_replacing_moves_later_work_aside(folder, tell, remembers):
    tell("later")
    in_sandbox(A, "scout", "touch later.txt")
    assert "Moved aside" in restore(folder, A, "-e", "restore_replace=true").text
    assert (remembers("saved"), remembers("later")) == ({True}, {False})
    assert in_sandbox(A, "scout", "ls notes.txt later.txt").stdout.split() == ["notes.txt"]
    assert succeeds(A, f"test -f {WORKSPACES}.before-restore-*/old/scout/later.txt")


def test_the_vps_comes_back_onto_a_volume_with_its_owners_and_acls(folder, pictures):
    uid = sh("vps", "id -u lab-gateway-a-scout")
    replace("vps")
    sh("vps", "mkdir /workspace /var/lib/volume; mount --bind /var/lib/volume /workspace")
    restore(folder, "vps")
    assert sh("vps", "id -u lab-gateway-a-scout") != uid
    assert picture("vps") == pictures["vps"]
    assert "added to by lab-gateway-b-archivist" in work_together("saved.txt")[1]
    assert site().idle
