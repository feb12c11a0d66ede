# `bench`, `demo`, `test` and `test-full` need root on Debian: they run the lab (docs/lab.md).
VENV := .venv
export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)
export PYTHONPATH := $(CURDIR)/tests
SCENARIO ?= default restart changes talk contain standalone sandboxes skills daytwo adopt rotate faults grants mending released locks \
	assistant channels examples broker budget credentials alerts backups servers headscale machine
BENCH ?= plan paths bridge runs broker backup
# The oldest and the newest ansible-core that we support, and the Pythons that each runs on, oldest first.
CORES := 2.19.0 2.22.0
PYTHONS_2.19.0 := 3.11 3.12 3.13
PYTHONS_2.22.0 := 3.13 3.14
PYTHON_VERSION = $$(python -c 'import sys; print("%d.%d" % sys.version_info[:2])')
# Builds the collection into a folder that goes when the recipe ends, and moves there.
BUILD_IN_SCRATCH = set -e; scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; \
	ansible-galaxy collection build --output-path "$$scratch"; cd "$$scratch"

.PHONY: bench demo demo-down galaxy generate test test-full lint programs sanity unit unit-cores

test: lint programs unit-cores
	molecule test --scenario-name default

test-full: lint sanity programs unit-cores
	set -e; for scenario in $(SCENARIO); do molecule test --scenario-name $$scenario; done

# Without age and rclone, the unit tests of backups are skipped.
programs: $(VENV)/ready
	python -c 'from lab import prerequisites; prerequisites.install()'

lint: $(VENV)/ready
	ruff check .
	ruff format --check .
	lint-imports --no-logo
	mypy
	ansible-lint
	$(MAKE) galaxy

# The importer's own ansible-lint run only warns, and `lint` has a stricter one.
galaxy: $(VENV)/galaxy/ready
	$(BUILD_IN_SCRATCH); \
	PATH="$(CURDIR)/$(VENV)/galaxy/bin:$$PATH" GALAXY_IMPORTER_RUN_ANSIBLE_LINT=false \
		python -m galaxy_importer.main *.tar.gz

# ansible-test keeps its tools under HOME, and downloads a script to install pip unless it finds one there.
sanity: $(VENV)/ready
	install -D tools/get_pip.py $(VENV)/sanity/.ansible/test/cache/get_pip_24_2.py
	$(BUILD_IN_SCRATCH); \
	ANSIBLE_COLLECTIONS_PATH=. ansible-galaxy collection install --offline *.tar.gz; \
	cd ansible_collections/clawfleet/sandbox; \
	HOME="$(CURDIR)/$(VENV)/sanity" ansible-test sanity --local --python $(PYTHON_VERSION) $(SANITY)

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

$(VENV)/galaxy/ready: requirements-galaxy.txt | $(VENV)/ready
	python -m venv $(@D)
	$(@D)/bin/pip install --quiet --requirement $<
	touch $@

.PRECIOUS: $(VENV)/cores/%/ready
$(VENV)/cores/%/ready: requirements.txt requirements-unit.txt | $(VENV)/ready
	python -m harness.interpreter $(@D) $(PYTHONS_$*)
	$(@D)/bin/pip install --quiet ansible-core==$* --requirement requirements-unit.txt
	touch $@
