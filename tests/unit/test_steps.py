"""Each step's options are stated here once more, and both the survey and the roles' tasks must pass exactly these.

site.yml, its roles and the lookups are real. Each module is an action that notes its options.
"""

from __future__ import annotations

import json
import shutil

import pytest
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible_collections.clawfleet.sandbox.plugins.module_utils._backends.host_survey_info import backend_of
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run import plugin_files
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.steps import STEPS

from .step_support import ADDRESSES, PLANS, RECIPIENT, VARIABLES, asked, seen
from .support import PUBLIC_KEY, REPOSITORY, ansible

GATEWAY, FILES = PLANS["gw"]["gateway"], REPOSITORY / "roles/openclaw/files"
[INTERFACE] = GATEWAY["interfaces"]
NETWORK = {"address": "10.213.0.17", "subnet": "10.213.0.16/28"}
SSHD = {"address": ADDRESSES["vps"], "port": 18000, "host_key": PUBLIC_KEY}
OURS, USER = {"fleet": "ours"}, {"user": "claw"}
TOKENS = {"discord.scout": "OTAwMDAwMDAwMDAwMDAwMDAx.planted.one", "telegram.scout": "9:planted"}
OPENCLAW = {"version": "2026.9.5", "npm_registry": "https://npm.example", "adopt": True, **USER}
OPENCLAW["docker"] = "broker"
UFW = {"allow": ["443/tcp"], "cut_off": ["25/tcp"], "ssh_from": "tailnet", **OURS}
TAILSCALE = {"tags": ["tag:one"], "login_server": "https://login.example", "hostname": "box", "ssh": False}
TAILSCALE |= {"accept_dns": True, "timeout": 12}
CONFIG = asked("gw")["openclaw_gateway_result"]["options"]["config"]
PIN = json.loads((FILES / "2026.9.5/plugins/@openclaw+discord.json").read_text())
JUDGED = {
    "config": CONFIG,
    "environment": {"DISCORD_API_URL": "http://127.0.0.1:1/api"},
    "secrets": TOKENS,
    "withheld": [],
    "pair_tokens": GATEWAY["link"]["pair_tokens"],
    "logins": {},
    "adopt_accounts": {"whatsapp": {"default": "scout"}},
    "plugin_files": {
        path.name: path.read_text().rstrip()
        for path in (FILES / "plugin").glob("*.js*")
        if not path.name.startswith("budget-")
    },
    "plugin_packages": [{key: PIN[key] for key in ("name", "version", "integrity")}],
    **OPENCLAW,
    **OURS,
}
NETWORKS = {"networks": [{"name": "scout"}], "pool": "10.213.0.0/21", **OURS}
IMAGES = {"images": GATEWAY["images"], "base": "debian:bookworm", "bootstrap": True, "suite": "bookworm"}
IMAGES |= {"apt_mirror": "https://apt.example", "pip_index": "https://pip.example", "refresh": "today"}
IMAGES |= {"npm_registry": "https://images.example", **USER, **OURS}
LOGIN = {"name": "scout", "vps": "vps", "account": "ours-gw-scout", "bridge_port": 22022, **SSHD}
KEYS = {"agents": [{**LOGIN, "bridge_address": "10.213.0.17"}], **USER}
[WORKSPACE] = GATEWAY["workspaces"]
HOST_SECRETS = {
    "fleet_alerts.webhook": "https://alerts.example/planted",
    "fleet_alerts.telegram.token": "1:planted",
    "fleet_backups.upload": '{"no_head": "true", "path": "bucket", "secret_access_key": "planted-key", "type": "s3"}',
}
BACKUPS = {"state": "present", "at": "04:30", "keep": 13, "encrypt_to": [RECIPIENT], "uploads": True, "trusted": []}
BACKUPS |= {"workspaces": [], "host_secrets": HOST_SECRETS, **OURS}
ALERTS = {"state": "present", "telegram_to": "14", "telegram_api_url": "https://bots.example", "disk_percent": 85}
ALERTS |= {"logins": {}, "host_secrets": HOST_SECRETS, **OURS}
# In the order of a run.
EXPECTED = {
    "gw": {
        "discord": {
            "bots": GATEWAY["preflight"]["discord_bot_info"],
            "tokens": TOKENS,
            "api_url": "http://127.0.0.1:1/api",
            "on_fault": "warn",
        },
        "bots": {"checks": GATEWAY["preflight"]["bot_info"], "tokens": TOKENS},
        "config_trial": JUDGED,
        "renames_trial": {"agents": GATEWAY["renames"], **USER},
        "packages": {
            "name": [
                *("age", "apparmor", "ca-certificates", "debian-archive-keyring", "docker-cli", "docker.io", "haproxy"),
                *("iproute2", "libatomic1", "mmdebstrap", "nftables", "openssh-client", "openssl", "python3-docker"),
                *("python3-netaddr", "rclone", "socat", "squid", "ufw"),
            ],
            "lock_timeout": 11,
        },
        "tailscale": {**TAILSCALE, "auth_key": "join", "expect_tags": True},
        "link_key": {},
        "fence": {
            "openings": [{"interface": INTERFACE, "port": port} for port in (22022, 17000)],
            "names": {INTERFACE: "scout"},
            "proxy": True,
            "credentials": False,
            "link": {"port": 16000, "callers": [ADDRESSES["other"]]},
            **OURS,
        },
        "link": {
            "peers": [{"name": "other", "calls": True, "address": ADDRESSES["other"], "public_key": "key of other"}],
            "address": ADDRESSES["gw"],
            "port": 16000,
            "gateway_port": 15000,
            "fenced": True,
            **OURS,
        },
        "engine": {},
        "networks": {**NETWORKS, "exclusive": False},
        "firewall": {
            "rules": [
                {"name": f"scout-{name}", "interface": INTERFACE, "port": port, "address": "10.213.0.17"}
                for name, port in (("vps", 22022), ("egress", 17000))
            ],
            **UFW,
        },
        "install": {
            "node_version": "24.17.0",
            "node_url": "https://node.example",
            "node_sha256": "a" * 64,
            "uid": 1300,
            "home": "/srv/claw",
            "activate": True,
            "lock_digest": GATEWAY["lock_digest"],
            **OPENCLAW,
            "manifests": {path.name: path.read_text().rstrip() for path in FILES.glob("2026.9.5/package*")},
        },
        "images": {**IMAGES, "exclusive": False},
        "renames": {"agents": GATEWAY["renames"], **USER},
        "keys": {**KEYS, "exclusive": False},
        "workspaces": {"workspaces": asked("gw")[STEPS["workspaces"].register]["options"]["workspaces"]}
        | {"contents": {}, **USER},
        "gateway": {**JUDGED, "fenced": True, "timeout": 14, "accepted": "the survey's"},
        "sandboxes": {"sandboxes": GATEWAY["sandboxes"], "docker": "broker", "exclusive": True, **USER},
        "bridges": {
            "bridges": [
                {"name": "scout-vps", "interface": INTERFACE, "port": 22022}
                | {"target_host": ADDRESSES["vps"], "target_port": 18000}
            ],
            "exclusive": True,
            "fenced": True,
            "adopt": False,
            **OURS,
        },
        "proxies": {
            "agents": [
                {"name": "scout", "allow": ["pypi.org"], **NETWORK, "browser_address": None, "browser_subnet": None}
            ],
            "port": 17000,
            "deny": ["192.0.2.7"],
            "deny_nat": False,
            "secrets": {},
            "exclusive": True,
            **OURS,
        },
        "mcp": {"servers": [], "secrets": {}, "exclusive": True, **USER, **OURS},
        "jobs": {"jobs": [], "reminding": ["scout"], **USER},
        "old_keys": {**KEYS, "exclusive": True},
        "old_networks": {**NETWORKS, "exclusive": True},
        "old_images": {**IMAGES, "exclusive": True},
        "control_ui": {"state": "absent", "gateway_port": 15000, **OURS},
        "backups": {**BACKUPS, "name": "gw", "home": "/srv/claw", **USER},
        "alerts": {**ALERTS, "name": "gw", "folders": ["/srv/claw", "/srv/claw/workspaces"], **USER},
    },
    "vps": {
        "packages": {
            "name": [
                *("acl", "age", "ca-certificates", "iproute2", "nftables", "openssh-client", "openssh-server"),
                *("procps", "rclone", "ufw"),
            ],
            "lock_timeout": 11,
        },
        "tailscale": {**TAILSCALE, "auth_key": "join", "expect_tags": False},
        "vps_firewall": {"rules": [], **UFW},
        "sshd": {"address": ADDRESSES["vps"], "port": 18000, "workspace": "/srv/shared", "egress": "public"}
        | {"memory_mb": 190, "processes": 200, "disk_mb": 210, **OURS},
        "accounts": {
            "accounts": [
                {"name": "ours-gw-scout", "renamed_from": "ours-gw-old", "public_key": PUBLIC_KEY}
                | {"source": ADDRESSES["gw"]}
            ],
            "exclusive": True,
            **OURS,
        },
        "backups": {**BACKUPS, "name": "vps", "shared_folder": "/srv/shared"},
        "alerts": {**ALERTS, "name": "vps", "folders": ["/srv/shared"]},
    },
}
# Secrets and large files travel apart or not at all, and the survey removes in the call that makes.
IN_THE_SURVEY = {"auth_key": None, "tokens": None, "secrets": None, "accepted": None, "exclusive": True}
IN_THE_SURVEY |= {"manifests": {"package.json": "", "package-lock.json": ""}, "host_secrets": None}
ANSWER = {"networks": {"scout": NETWORK}, "agents": {"scout": {**SSHD, "public_key": PUBLIC_KEY}}, **SSHD}
ANSWER |= {"uid": 1300, "gid": 1300, "unlisted": ["x"], "unlisted_vps": [], "tag_owners": [], "changes": []}
STUB = """
import json
from ansible.plugins.action import ActionBase

class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        host, options, stub = task_vars["inventory_hostname"], self._task.args, task_vars["stub"]
        with open(f"{task_vars['notes']}/{host}", "a") as file:
            print(json.dumps([self._task.action.rpartition(".")[2], options, self._task.check_mode]), file=file)
        if "preflight" in options:
            return stub["seen"]
        if "steps" not in options:
            return {**stub["answer"], "overtaken": task_vars.get("overtaken", False)}
        differs = {"changes": ["something"], "error": "it failed", "accepted": "the survey's"}
        found = {**stub["answer"], "error": None}
        return {"steps": {name: differs if name in task_vars["differing"] else found for name in options["steps"]}}
"""
BOOKKEEPING = ("host_survey_info", "run_lock", "verification_record")


def test_every_step_is_stated_here():
    assert {name for steps in EXPECTED.values() for name in steps} == STEPS.keys() - {"first_config_trial", "last_jobs"}


def test_the_config_and_the_workspaces_are_the_plans_with_what_was_found():
    assert CONFIG["agents"]["defaults"]["sandbox"]["docker"]["user"] == "1300:1300"
    assert CONFIG["channels"] == GATEWAY["config"]["channels"]
    assert [(one["name"], one["soul"]) for one in EXPECTED["gw"]["workspaces"]["workspaces"]] == [
        (WORKSPACE["name"], WORKSPACE["soul"])
    ]


@pytest.mark.parametrize("host", EXPECTED)
def test_the_survey_passes_these_options(host):
    surveyed = [STEPS[name] for name in EXPECTED[host] if not STEPS[name].goes_with]
    options = {step.name: EXPECTED[host][step.name] for step in surveyed}
    changed = {name: {key: IN_THE_SURVEY.get(key, found[key]) for key in found} for name, found in options.items()}
    assert asked(host) == {
        step.register: {
            "module": step.module,
            "options": {key: value for key, value in changed[step.name].items() if value is not None},
        }
        for step in surveyed
    }


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    root = tmp_path_factory.mktemp("noting") / "collections/ansible_collections/clawfleet/sandbox"
    for part in ("meta", "playbooks", "plugins", "roles"):
        shutil.copytree(REPOSITORY / part, root / part)
    # The hosts are this machine, which nothing may change.
    for module in (root / "plugins/modules").glob("*.py"):
        if not module.stem.startswith("fleet_"):
            (root / "plugins/action" / module.name).write_text(STUB)
    # Ansible prefers the collections beside a playbook.
    shutil.copy(REPOSITORY / "site.yml", root.parents[3])
    return root.parents[3]


@pytest.fixture
def site(collection, tmp_path):
    def run(differing, *words, variables=VARIABLES, **of_gateway):
        """By host, each module's name, options and whether it ran in check mode; and the run's output."""
        common = {"ansible_connection": "local", "ansible_become": False, "fleet_verify": False, "notes": str(tmp_path)}
        hosts = {
            name: {**given, **common, "tailscale_auth_key": "join", **(of_gateway if name == "gw" else {})}
            | {"differing": [STEPS[step].register for step in differing.get(name, ())]}
            | {"stub": {"seen": seen(name), "answer": {**ANSWER, "address": ADDRESSES[name]}}}
            for name, given in variables.items()
        }
        for name, own in hosts.items():
            own["stub"]["answer"]["public_key"] = f"key of {name}"
        groups = {"shared_vps": {"hosts": {"vps": hosts.pop("vps")}}, "openclaw_gateways": {"hosts": hosts}}
        (tmp_path / "hosts.json").write_text(json.dumps(groups))
        done = ansible("playbook", "-i", "hosts.json", collection / "site.yml", *words, home=tmp_path)
        assert done.returncode == 0, done.stdout + done.stderr
        notes = {name: (tmp_path / name).read_text().splitlines() for name in VARIABLES}
        return {name: list(map(json.loads, lines)) for name, lines in notes.items()}, done

    return run


def modules(calls):
    return {host: [call[0] for call in found if call[0] not in BOOKKEEPING] for host, found in calls.items()}


def test_the_roles_pass_these_options_in_this_order(site):
    calls, _ = site(EXPECTED)
    for host, steps in EXPECTED.items():
        expected = [[STEPS[name].module, options, name.endswith("_trial")] for name, options in steps.items()]
        assert [call for call in calls[host] if call[0] not in BOOKKEEPING] == expected


def test_each_module_accepts_its_options_when_the_settings_are_left_out(site):
    # The hosts report this release, and another would start an upgrade.
    needed = {"openclaw_version", "openclaw_model", "openclaw_providers", "openclaw_agents", "discord_guilds"}
    needed |= {"fleet_alerts", "fleet_backups"}
    bare = {host: {key: given[key] for key in needed & given.keys()} for host, given in VARIABLES.items()}
    calls, _ = site(EXPECTED, variables=bare)
    assert modules(calls)["gw"] == [STEPS[name].module for name in EXPECTED["gw"]]
    for module, options, _ in (call for found in calls.values() for call in found if call[0] not in BOOKKEEPING):
        assert ArgumentSpecValidator(backend_of(module).ARGUMENT_SPEC).validate(options).error_messages == [], module


def test_a_fleet_in_order_is_looked_at_twice_and_shows_one_line(site):
    calls, done = site({})
    assert [[call[0] for call in found] for found in calls.values()] == [["host_survey_info"] * 2] * 3
    assert [found[1][1]["host_secrets"] for found in calls.values()] == [HOST_SECRETS] * 3
    assert "TASK" not in done.stdout
    assert "PLAY [" not in done.stdout
    assert done.stdout.splitlines()[-1].endswith(" and vps: nothing to change")


def test_only_the_step_that_differs_runs(site):
    assert modules(site({"gw": ["bridges"]})[0]) == {"gw": ["socat_bridge"], "other": [], "vps": []}


def test_every_step_runs_when_another_run_came_between_the_survey_and_the_claim(site):
    ran = modules(site({"gw": ["bridges"]}, overtaken=True)[0])
    assert ran["gw"] == [STEPS[name].module for name in EXPECTED["gw"] if name != "config_trial"]


def test_tags_leave_out_a_gateways_steps_and_their_packages(site):
    calls, done = site(EXPECTED, "--tags", "vps")
    assert modules(calls)["gw"] == ["apt_packages", "tailscale_node", "backup_timer", "alert_timer"]
    packages = next(call[1]["name"] for call in calls["gw"] if call[0] == "apt_packages")
    assert packages == ["age", "ca-certificates", "iproute2", "openssh-client", "rclone"]
    assert modules(calls)["vps"] == [STEPS[name].module for name in EXPECTED["vps"]]
    assert "has work that the tags left out" in done.stdout


def test_under_check_one_call_shows_what_is_made_and_what_is_removed(site):
    calls, _ = site({"gw": ["networks"]}, "--check")
    assert [call[1]["exclusive"] for call in calls["gw"] if call[0] == "sandbox_network"] == [True]


def test_a_roles_variable_that_the_plan_sets_gets_a_warning_and_the_survey_stays_on(site):
    calls, done = site({}, ufw_rules=[{"port": 8443, "proto": "tcp"}], openclaw_agents_entries=[{"name": "x"}])
    warnings = " ".join(done.stderr.split())
    assert "gw: ufw_rules: is for its role used alone, so site.yml ignores it here. Use ufw_allow" in warnings
    assert "gw: openclaw_agents_entries: is for its role used alone" in warnings
    assert "ignores it here. Use openclaw_agents." in warnings
    assert modules(calls)["gw"] == []
    assert calls["gw"][1][1]["steps"] == asked("gw")


def test_a_roles_variable_that_reaches_the_role_reaches_the_survey_too(site):
    calls, _ = site({"gw": ["bridges"]}, "-e", '{"socat_bridges_fenced": false}', socat_bridges_adopt="{{ 1 < 2 }}")
    [called] = (call[1] for call in calls["gw"] if call[0] == "socat_bridge")
    assert called == calls["gw"][1][1]["steps"]["socat_bridges_result"]["options"]
    assert (called["fenced"], called["adopt"]) == (False, True)


def test_what_a_file_manager_or_an_editor_leaves_in_the_plugins_folder_is_no_part_of_it(tmp_path, monkeypatch):
    monkeypatch.setattr(plugin_files, "SHIPPED", shutil.copytree(FILES, tmp_path / "files"))
    for name in (".DS_Store", "._ask.js", "Thumbs.db", "ask.js~"):
        (tmp_path / "files/plugin" / name).write_bytes(b"\x00\x00\x00\x01Bud1\xff\xfe")
    assert asked("gw")["openclaw_gateway_result"]["options"]["plugin_files"] == JUDGED["plugin_files"]
