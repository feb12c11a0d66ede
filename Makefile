# `bench`, `demo`, `test` and `test-full` need root on Debian: they run the lab (docs/lab.md).
VENV := .venv
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)
export PYTHONPATH := $(CURDIR)/tests
SCENARIO ?= default restart changes talk contain standalone sandboxes skills daytwo adopt rotate faults grants mending released
BENCH ?= plan paths bridge runs
# The oldest and the newest ansible-core that we support, and the Pythons that each runs on, oldest first.
CORES := 2.19.0 2.22.0
PYTHONS_2.19.0 := 3.11 3.12 3.13
PYTHONS_2.22.0 := 3.13 3.14

.PHONY: bench demo demo-down generate test test-full lint unit unit-cores

test: lint unit-cores
	molecule test --scenario-name default

test-full: lint unit-cores
	set -e; for scenario in $(SCENARIO); do molecule test --scenario-name $$scenario; done

lint: $(VENV)/ready
	ruff check .
	ruff format --check .
	lint-imports --no-logo
	mypy
	ansible-lint

generate: $(VENV)/ready
	python -m tools.generate

unit: $(VENV)/ready
	pytest --quiet

unit-cores: $(VENV)/ready
	$(MAKE) --jobs --output-sync $(CORES:%=unit-on-%)

unit-on-%: $(VENV)/cores/%/ready
	$(VENV)/cores/$*/bin/python -m pytest --quiet -p no:cacheprovider

bench: $(VENV)/ready
	python -m benchmarks $(BENCH)

demo: $(VENV)/ready
	python -m lab up
	ansible-playbook --inventory inventories/lab site.yml --extra-vars lab_bots=true
	python -m harness.demo

demo-down: $(VENV)/ready
	python -m lab down

$(VENV)/ready: requirements.txt requirements-unit.txt requirements-dev.txt
	python3 -c 'import ensurepip' 2>/dev/null || { apt-get update && apt-get install --yes python3-venv; }
	test -x $(VENV)/bin/pip || python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --requirement requirements-dev.txt
	touch $@

.PRECIOUS: $(VENV)/cores/%/ready
$(VENV)/cores/%/ready: requirements.txt requirements-unit.txt | $(VENV)/ready
	python -m harness.interpreter $(@D) $(PYTHONS_$*)
	$(@D)/bin/pip install --quiet ansible-core==$* --requirement requirements-unit.txt
	touch $@
