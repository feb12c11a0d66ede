"""The collection works when it is installed outside its checkout."""

import subprocess

import pytest
from fleet import PROJECT, ansible_environment, playbook, site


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
