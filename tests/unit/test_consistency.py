"""What is stated in two places agrees: documentation and code, roles and the fleet's model."""

from __future__ import annotations

import importlib
import json
import re
from typing import Any

import pytest
import yaml
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._inventory import settings
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.ignored import IGNORED
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.step import Own
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.steps import VARIABLES

from .support import REPOSITORY, Data, ansible, sound, with_scout

MODULES = sorted(path.stem for path in (REPOSITORY / "plugins/modules").glob("[a-z]*.py"))
ROLES = sorted(path.name for path in (REPOSITORY / "roles").iterdir())
# Secrets go to the roles straight from the inventory; the rest reach them inside the plan's config.
SECRETS = {"tailscale_auth_key", "openclaw_gateway_token", "openclaw_providers", "openclaw_secrets"}
CONFIG_INPUTS = {"openclaw_port", "openclaw_model", "openclaw_config", "openclaw_environment", "openclaw_acknowledge"}
CONFIG_INPUTS |= {"openclaw_plugins", "openclaw_locks", "openclaw_search"}


def read(path: str) -> Any:
    return yaml.safe_load((REPOSITORY / path).read_text())


@pytest.fixture(scope="module")
def pages(tmp_path_factory: pytest.TempPathFactory) -> Any:
    names = [f"clawfleet.sandbox.{name}" for name in MODULES]
    done = ansible("doc", "--json", *names, home=tmp_path_factory.mktemp("doc"))
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def shape(options: Data, below: str) -> Data:
    return {
        name: {key: option.get(key) for key in ("type", "elements", "default", "choices")}
        | {"required": option.get("required", False), "options": shape(option.get(below, {}), below)}
        for name, option in options.items()
    }


@pytest.mark.parametrize("name", MODULES)
def test_a_modules_page_matches_its_arguments(pages: Data, name: str) -> None:
    action = REPOSITORY / f"plugins/action/{name}.py"
    kind = "action" if action.exists() and "ARGUMENT_SPEC" in action.read_text() else "modules"
    plugin = importlib.import_module(f"ansible_collections.clawfleet.sandbox.plugins.{kind}.{name}")
    page = pages[f"clawfleet.sandbox.{name}"]
    assert shape(page["doc"].get("options") or {}, "suboptions") == shape(plugin.ARGUMENT_SPEC, "options")
    assert page["return"]
    examples = [task.get(f"clawfleet.sandbox.{name}", False) for task in yaml.safe_load(page["examples"])]
    assert any(example is not False for example in examples)
    assert {option for example in examples for option in example or {}} <= plugin.ARGUMENT_SPEC.keys()


@pytest.mark.parametrize("role", ROLES)
def test_a_roles_defaults_match_its_spec_and_the_fleets(role: str) -> None:
    defaults = {name: value for name, value in read(f"roles/{role}/defaults/main.yml").items() if name[0] != "_"}
    options = read(f"roles/{role}/meta/argument_specs.yml")["argument_specs"]["main"]["options"]
    # A default that is a template is described in words.
    literal = {name: None if "{{" in str(value) else value for name, value in defaults.items()}
    assert literal == {name: option.get("default") for name, option in options.items()}
    shared = defaults.keys() & settings.ALL.keys()
    assert {name: defaults[name] for name in shared} == {name: settings.ALL[name][1] for name in shared}


def test_every_setting_that_a_role_reads_is_passed_on() -> None:
    passed = read("playbooks/vars/from_plan.yml")
    texts = [
        path.read_text()
        for part in ("tasks", "defaults", "vars")
        for path in REPOSITORY.glob(f"roles/*/{part}/**/*.yml")
    ]
    wanted = set(re.findall(r"\w+", " ".join(texts))) & settings.ALL.keys() - SECRETS - CONFIG_INPUTS
    wanted.discard("openclaw_agents")  # Also a role's name.
    assert wanted <= passed.keys()
    plans = sound(with_scout())
    assert wanted <= plans["gw"]["settings"].keys() | plans["vps"]["settings"].keys()


def test_all_that_is_passed_on_is_a_roles_input() -> None:
    inputs = {name for role in ROLES for name in read(f"roles/{role}/defaults/main.yml")} | settings.ALL.keys()
    assert {name for name in read("playbooks/vars/from_plan.yml") if not name.startswith("__")} <= inputs


def test_no_roles_input_is_taken_for_a_misspelt_setting() -> None:
    inputs = {name for role in ROLES for name in read(f"roles/{role}/defaults/main.yml")}
    assert sound({**dict.fromkeys(inputs - settings.ALL.keys()), "openclaw_agents": {}})


def test_a_roles_variable_either_has_an_effect_in_an_inventory_or_gets_a_warning() -> None:
    inputs = {name for role in ROLES for name in read(f"roles/{role}/defaults/main.yml") if name[0] != "_"}
    own = {name for name, variable in VARIABLES.items() if isinstance(variable, Own)}
    # Many inventories have a common_packages of their own.
    assert inputs - settings.ALL.keys() - own - {"common_packages"} == IGNORED.keys()
