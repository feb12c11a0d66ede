"""The collection works when it is installed outside its checkout."""

import subprocess

import pytest
from harness import runner
from harness.fleet import PROJECT, ansible_environment, playbook, sh, site, succeeds


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, input="", **options).stdout


def tarball(folder):
    run("ansible-galaxy", "collection", "build", "--output-path", folder, PROJECT, env=ansible_environment())
    return str(next(folder.glob("*.tar.gz")))


def git_url(folder):
    """A repository of the working tree, so that uncommitted changes are tested too."""
    git = ("git", f"--git-dir={folder}/repository.git", "-c", "user.name=test", "-c", "user.email=test@example.org")
    run(*git, "init", "--bare")
    run(*git, f"--work-tree={PROJECT}", "add", "--all", cwd=PROJECT)
    run(*git, f"--work-tree={PROJECT}", "commit", "--message=test", cwd=PROJECT)
    return f"git+file://{folder}/repository.git"


@pytest.fixture(scope="module", autouse=True)
def settled():
    site()


@pytest.mark.parametrize("source", [tarball, git_url])
def test_site_runs_by_its_collection_name(source, tmp_path):
    env = {"ANSIBLE_COLLECTIONS_PATH": str(tmp_path / "installed")}
    run("ansible-galaxy", "collection", "install", source(tmp_path), cwd=tmp_path, env=ansible_environment() | env)
    done = playbook("clawfleet.sandbox.site", "-vv", cwd=tmp_path, env=env)
    assert done.quiet, done
    assert f"task path: {tmp_path}/installed/" in done.output
    assert f"task path: {PROJECT}" not in done.output


def test_a_job_of_ansible_runner_repairs_drift_and_its_events_hold_no_secret(tmp_path):
    sh("gateway-b", "systemctl stop socat-bridge-archivist-vps; rm ~openclaw/.openclaw/clawfleet-secrets.json")
    totals = runner.run(tmp_path, runner.install(tmp_path), "site", PROJECT / "inventories/lab")
    assert (list(totals["changed"]), totals["failures"], totals["dark"]) == (["gateway-b"], {}, {})
    assert succeeds("gateway-b", "systemctl is-active socat-bridge-archivist-vps")
    events = [path.read_text() for path in (tmp_path / "artifacts/job/job_events").iterdir()]
    assert any("openclaw_gateway" in event for event in events)
    assert not any("lab-planted" in event for event in events)
    assert site().idle
