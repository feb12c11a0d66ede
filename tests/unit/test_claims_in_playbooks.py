"""However Ansible ends site.yml, no claim is left. The plays and run_lock are real, and the work is a stub.

What Ansible does after a failure differs between its releases, so this runs wherever the unit tests do.
"""

from __future__ import annotations

import json
import shutil
import sys

import pytest
import yaml

from .support import REPOSITORY, ansible

GATEWAYS = ("first", "second", "third")
PREFLIGHT = """
- ansible.builtin.set_fact:
    common_host: {revoked: {}, upgrading: "{{ upgrading | default(false) }}", openclaw_version: null, user: null}
"""
# It notes who holds the claim during the work, and then meets the fault that the inventory has for this step.
WORK = """
- ansible.builtin.debug:
    msg: "STEP on {{ inventory_hostname }} for {{ lookup('file', folder ~ '/clawfleet-fleet.run') or 'nobody' }}"
- ansible.builtin.fail:
  when: fails_in | default('') == 'STEP'
- ansible.builtin.ping:
  vars: {ansible_connection: ssh, ansible_ssh_executable: "{{ folder }}/dead-ssh"}
  when: drops_in | default('') == 'STEP'
"""


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    root = tmp_path_factory.mktemp("stubbed") / "collections/ansible_collections/clawfleet/sandbox"
    for part in ("meta", "playbooks", "plugins", "roles"):
        shutil.copytree(REPOSITORY / part, root / part)
    # The hosts are this machine, which nothing may change.
    for module in (root / "plugins/modules").glob("*.py"):
        if module.stem != "run_lock":
            module.write_text("#!/usr/bin/python\nraise SystemExit('this module has no stub')\n")
    (root / "playbooks/tasks/preflight.yml").write_text(PREFLIGHT)
    for step in ("tasks/upgrade", "steps/prepare", "tasks/build", "steps/admit"):
        (root / f"playbooks/{step}.yml").write_text(WORK.replace("STEP", step.partition("/")[2]))
    for path, real, stub in (
        ("plugins/module_utils/_system/run_lock.py", 'FOLDER = "/run"', 'FOLDER = os.environ.get("CLAIMS")'),
        ("playbooks/site.yml", "need_secrets: true", "need_secrets: false"),
    ):
        text = (root / path).read_text()
        assert real in text
        (root / path).write_text(text.replace(real, stub))
    # Ansible prefers the collections beside a playbook.
    shutil.copy(REPOSITORY / "site.yml", root.parents[3])
    return root.parents[3]


@pytest.fixture
def site(collection, tmp_path):
    def host(name, variables):
        (folder := tmp_path / name).mkdir()
        for program, script in (("python", f'CLAIMS={folder} exec {sys.executable} "$@"'), ("dead-ssh", "exit 255")):
            (folder / program).write_text(f"#!/bin/sh\n{script}\n")
            (folder / program).chmod(0o755)
        return {"folder": str(folder), "ansible_python_interpreter": str(folder / "python"), **variables}

    def run(common, **faults):
        local = {
            "ansible_connection": "local",
            "ansible_become": False,
            "fleet_survey": False,
            "openclaw_agents": {},
            "fleet_verify": False,
        }
        gateways = {name: host(name, {**common, **faults.get(name, {})}) for name in GATEWAYS}
        groups = {
            "all": {"vars": local},
            "openclaw_gateways": {"hosts": gateways},
            "shared_vps": {"hosts": {"vps": host("vps", faults.get("vps", {}))}},
        }
        (tmp_path / "hosts.json").write_text(json.dumps(groups))
        done = ansible("playbook", "-i", "hosts.json", collection / "site.yml", home=tmp_path)
        said = [line.split()[1:] for line in done.stdout.splitlines() if " for process " in line]
        assert "for nobody" not in done.stdout
        assert done.returncode, done.stdout
        held = {path.parent.name for path in tmp_path.glob("*/*.run") if path.read_text()}
        return {f"{words[0]} {words[2]}" for words in said if words[0] != "prepare"}, held

    return run


def test_without_batches_the_others_go_on(site):
    faults = {"first": {"fails_in": "prepare"}, "second": {"drops_in": "build"}, "vps": {"fails_in": "admit"}}
    assert site({}, **faults) == ({"build second", "build third", "admit vps"}, set())


@pytest.mark.parametrize(("size", "built"), [(1, {"build first"}), (2, {"build first", "build second"})])
def test_a_failed_batch_ends_the_run(site, size, built):
    assert site({"fleet_batch": size}, first={"fails_in": "build"}) == (built, set())


def test_a_failed_upgrade_ends_the_run(site):
    assert site({"upgrading": True}, second={"fails_in": "upgrade"}) == ({"upgrade first", "upgrade second"}, set())


@pytest.mark.parametrize(("common", "step"), [({"fleet_batch": 1}, "build"), ({"upgrading": True}, "upgrade")])
def test_when_a_whole_batch_is_lost_only_its_own_claims_are_left(site, common, step):
    assert site(common, first={"drops_in": step}) == ({f"{step} first"}, {"first"})


def test_every_other_playbook_claims_in_a_block_that_always_gives_back():
    texts = [path.read_text() for path in REPOSITORY.glob("playbooks/*.yml") if path.name != "site.yml"]
    tasks = [task for text in texts for play in yaml.safe_load(text) for task in play.get("tasks", [])]
    claiming = [task for task in tasks if "tasks/lock_host.yml" in str(task)]
    assert len(claiming) >= 3
    assert [task["name"] for task in claiming if "tasks/unlock_all.yml" not in str(task.get("always"))] == []
