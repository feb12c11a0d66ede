# `bench`, `demo`, `test` and `test-full` need root on Debian: they run the lab (docs/lab.md).
VENV := .venv
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)
export PYTHONPATH := $(CURDIR)/molecule
SCENARIO ?= default restart changes talk contain standalone sandboxes skills daytwo adopt rotate faults grants mending released
BENCH ?= plan paths bridge runs

.PHONY: bench demo demo-down test test-full lint unit

test: lint unit
	molecule test --scenario-name default

test-full: lint unit
	set -e; for scenario in $(SCENARIO); do molecule test --scenario-name $$scenario; done

lint: $(VENV)/ready
	ruff check .
	ruff format --check .
	mypy
	ansible-lint

unit: $(VENV)/ready
	pytest --quiet

bench: $(VENV)/ready
	python -m benchmarks $(BENCH)

demo: $(VENV)/ready
	python -m lab up
	ansible-playbook --inventory inventories/lab site.yml --extra-vars lab_bots=true
	python -m demo

demo-down: $(VENV)/ready
	python -m lab down

$(VENV)/ready: requirements.txt requirements-dev.txt
	python3 -c 'import ensurepip' 2>/dev/null || { apt-get update && apt-get install --yes python3-venv; }
	test -x $(VENV)/bin/pip || python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --requirement requirements-dev.txt
	touch $@
