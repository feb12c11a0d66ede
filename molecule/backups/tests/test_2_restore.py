"""A gateway is destroyed, and comes back from the S3 server."""

import shutil
import subprocess

import pytest
from harness import backups
from harness.backups import IDENTITY, REMOTE, SERVICE, SIGNERS, TIMER, back_up, kept, restore, uploaded
from harness.fleet import SCENARIO_VARS, SCOUT_BOT, playbook, say, sh, site, succeeds, work_together
from lab import hosts, s3
from lab.discord import client as discord
from lab.discord.world import COMMONS, OWNER

A, B = "gateway-a", "gateway-b"
LATER = f"lab.{A}.20990101T000000Z.tar.gz.age"
TRACES = "/etc/clawfleet/backup /usr/local/libexec/clawfleet/backup /var/lib/clawfleet/records/backup-*"
TRACES += f" /etc/systemd/system/{TIMER} /etc/systemd/system/{SERVICE} /var/lib/systemd/timers/stamp-{TIMER}"


def renamed(name, folder):
    archive = backups.download(name, folder)
    archive.rename(folder / LATER)
    shutil.move(f"{archive}.sig", folder / f"{LATER}.sig")


def cut(folder):
    archive = backups.download(uploaded(A)[0], folder)
    archive.write_bytes(archive.read_bytes()[:-70_000])


def another_hosts(folder):
    renamed(uploaded(B)[0], folder)


def an_old_one_under_a_new_name(folder):
    renamed(uploaded(A)[0], folder)


def foreign(folder):
    """The very content, encrypted to the owner and signed under its name by someone else."""
    archive = backups.download(uploaded(A)[0], folder)
    script = (
        f"age -d -i {IDENTITY} {archive} | age -e -i {IDENTITY} > {LATER}; ssh-keygen -qt ed25519 -N '' -f key;"
        f"ssh-keygen -Y sign -f key -n {LATER} {LATER}; rm key key.pub"
    )
    subprocess.run(["bash", "-ec", script], cwd=folder, check=True)


@pytest.fixture(scope="module")
def _destroyed():
    hosts.reset(A)
    sh(A, "hostname replacement; useradd person; touch /run/untouched")


@pytest.mark.usefixtures("_destroyed")
@pytest.mark.parametrize("spoil", [cut, another_hosts, an_old_one_under_a_new_name, foreign])
def test_a_bad_archive_is_refused_before_anything_changes(spoil, tmp_path):
    spoil(tmp_path)
    s3.rclone("copy", tmp_path, f"owner:{s3.BUCKET}/{spoil.__name__}")
    run = restore(A, f"restore_from=reader:{s3.BUCKET}/{spoil.__name__}", fails=True)
    assert f"is not what lab.{A} signed under that name" in run.text
    assert set(run.changed.values()) == {0}
    assert sh(A, "find /etc /home /opt /var/lib /usr/bin -newer /run/untouched -path '*claw*'; which age; true") == ""


@pytest.mark.usefixtures("_destroyed")
def test_the_gateway_comes_back_with_its_history_and_its_bots():
    run = restore(A, f"restore_from=reader:{REMOTE}")
    assert [word for word in ("lab-planted", "AGE-SECRET-KEY", "canary-") if word in run.output] == []
    assert f"lab.{A} signs its backups with a new key" in run.text
    for agent in ("main", "scout"):
        assert "canary-saved" in say(A, agent, "REVEAL")
    discord.wait_until_connected(SCOUT_BOT)
    assert "I AM scout" in discord.ask(discord.new_channel(COMMONS), OWNER, f"<@{SCOUT_BOT}> WHO ARE YOU", SCOUT_BOT)
    assert "written by lab-gateway-a-scout" in work_together("restored.txt")[1]


def test_the_archives_of_the_old_host_and_of_the_new_are_both_trusted():
    assert back_up(A)
    assert SIGNERS.read_text().count(f"lab.{A} ") == 2
    words = ("playbooks/restore.yml", "--check", "-e", f"restore_hosts={A} restore_replace=true restore_from=upload")
    reading = {A: backups.variables("reader")}
    for name in (uploaded(A)[0], kept(A)[0]):
        given = ("-e", f"restore_identity={IDENTITY} restore_file={name}", "--tags", "none")
        run = playbook(*words, *given, host_vars=reading, sealed=True, env={"AWS_CA_BUNDLE": ""})
        assert f"upload:{REMOTE}/{name}, made" in run.text
        assert "lab-planted" not in run.output


def test_the_playbook_encrypts_too_and_its_archive_restores_on_debian_12(tmp_path):
    say(B, "archivist", "remember canary-fetched")
    run = playbook("playbooks/backup.yml", "-e", f"backup_dir={tmp_path}", "-vvv", "--diff")
    assert "lab-planted" not in run.output
    assert (
        sorted(path.name.partition("Z.")[2] for path in tmp_path.iterdir())
        == ["tar.gz.age"] * 3 + ["tar.gz.age.sig"] * 3
    )
    say(B, "archivist", "remember canary-later")
    sh("vps", "rm /workspace/saved.txt")
    restore(f"{B},vps", f"backup_dir={tmp_path}", "restore_replace=true")
    history = say(B, "archivist", "REVEAL")
    assert ("canary-fetched" in history, "canary-later" in history) == (True, False)
    assert succeeds("vps", "test -s /workspace/saved.txt")


def test_without_the_variable_the_timer_and_its_secrets_go_and_the_archives_stay():
    before = kept("vps")
    assert len(sh("vps", f"ls -d {TRACES}").split()) == 7
    SCENARIO_VARS["vps"] = {}
    site()
    assert (sh("vps", f"ls -d {TRACES} 2>/dev/null; true"), kept("vps")) == ("", before)
    assert site().idle


def test_teardown_does_the_same_even_when_it_deletes_the_data():
    before = kept(B)
    playbook("playbooks/teardown.yml", "--limit", B, "-e", "teardown_delete_data=true")
    assert (sh(B, f"ls -d {TRACES} 2>/dev/null; true"), kept(B)) == ("", before)
    assert len(before) == 6
