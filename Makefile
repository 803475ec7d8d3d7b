# `make demo` and `make test` each install what they need. See README.md.
PYTHON ?= python3
PYTEST_ARGS ?=

BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH):/usr/sbin:/sbin
AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo -H env "PATH=$(PATH)" PYTHONDONTWRITEBYTECODE=1)
# Guests and labs starve beside other tests, so these take turns.
IN_TURN := flock --close .venv/tests.lock
PYTEST_AS_ROOT := $(IN_TURN) $(AS_ROOT) $(BIN)/pytest -p no:cacheprovider $(PYTEST_ARGS)
SCRIPTS := $(shell find src/jitterlab -name "*.sh") .ci/run $(filter-out %.txt %.py %/__pycache__,$(wildcard setup/*))
MAKEFLAGS += --no-print-directory

WITH_ROOT := demo test test-slow test-vm test-vm-all bench
.PHONY: help setup setup-test setup-vm setup-bench lint fuzz lock reference results notebook clean $(WITH_ROOT) $(WITH_ROOT:%=do-%)
.NOTPARALLEL:

help:
	@echo "make demo         set up, measure on the local lab, write the report"
	@echo "make test         set up, lint, type-check, test"
	@echo "make test-slow    the longer fault and stop tests on the local lab"
	@echo "make test-vm      the guest tests that CI runs; test-vm-all: all of them"
	@echo "make bench        speed, as ratios within one run (BENCH=NAME for one of bench/)"
	@echo "make fuzz         fuzz the packet and sample-file parsers, FUZZ_SECONDS (600) each"
	@echo "make notebook     open JupyterLab"
	@echo "make setup        only the set-up: system packages, .venv/, the probe, the reference data"
	@echo "make lock         pin the Python packages anew"
	@echo "make reference    write docs/reference.md from the catalog"
	@echo "make results      write data/remote, dvc.lock and what git holds of data/results anew"

$(WITH_ROOT):
	@setup/with-sudo "to install missing system packages and to make network namespaces" \
		$(MAKE) do-$@

setup:
	@setup/system-packages setup/packages.txt
	@$(MAKE) -s -C responder & probe=$$!; $(MAKE) -s .dvc/tmp/pulled && wait $$probe

setup-test: setup
	@setup/system-packages setup/packages-test.txt

setup-vm: setup
	@setup/system-packages setup/packages-vm.txt

setup-bench: setup-vm
	@setup/system-packages setup/packages-bench.txt

.venv/installed: requirements.txt pyproject.toml
	@echo "Installing the pinned Python packages into .venv/"
	PYTHON=$(PYTHON) setup/python-packages
	touch $@

# An unpacked archive is no git repository, and DVC must be told so.
REFERENCE_CAMPAIGNS := $(wildcard data/raw/reference-*.dvc)
.dvc/tmp/pulled: $(REFERENCE_CAMPAIGNS) | .venv/installed
	test -e .git || $(BIN)/dvc config --local core.no_scm true
	$(BIN)/dvc pull --quiet --remote reference $(REFERENCE_CAMPAIGNS)
	touch $@

results: .dvc/tmp/pulled
	@setup/store-campaigns
	@touch $<
	@setup/results

reference: .venv/installed
	$(BIN)/python -X utf8 -m jitterlab.common.catalog.reference >docs/reference.md

do-demo: setup
	@setup/demo

lint: setup-test
	ruff check .
	ruff format --check .
	mypy
	lint-imports --no-cache
	ansible-lint --offline
	setup/sanity
	shellcheck $(SCRIPTS)
	$(MAKE) -C responder lint

do-test: lint
	$(MAKE) -C responder test test-sanitize
	$(MAKE) -s -j 2 -C responder test-cross
	$(IN_TURN) pytest -n 2 --dist worksteal -m "not vm and not lab and not slow" $(PYTEST_ARGS)
	$(PYTEST_AS_ROOT) -n 2 --dist worksteal -m "lab and not vm and not slow"

do-test-slow: setup-test
	$(PYTEST_AS_ROOT) -n 2 --dist worksteal -m slow

do-test-vm: setup-vm
	$(PYTEST_AS_ROOT) -m vm_ci

do-test-vm-all: setup-vm
	@setup/system-packages setup/packages-kernel.txt
	$(PYTEST_AS_ROOT) -m vm

BENCH ?= $(basename $(notdir $(wildcard bench/[a-z]*.py)))
do-bench: setup-bench
	@unmet=; for name in $(BENCH); do \
		echo "== $$name"; $(AS_ROOT) $(BIN)/python bench/$$name.py || unmet="$$unmet $$name"; \
	done; test -z "$$unmet" || { echo "Missed or undecided:$$unmet"; exit 1; }

FUZZ_SECONDS ?= 600
fuzz: setup-test
	$(MAKE) -C responder fuzz FUZZ_SECONDS=$(FUZZ_SECONDS)
	test -d .venv/fuzz || $(BIN)/pip install --quiet --no-deps --target .venv/fuzz 'atheris>=2.3,<4'
	PYTHONPATH=.venv/fuzz $(BIN)/python tests/support/fuzz_probefile.py .venv/fuzz/corpus \
		-max_total_time=$(FUZZ_SECONDS) -artifact_prefix=.venv/fuzz/

notebook: setup
	@jupytext-config --settings-file .venv/etc/jupyter/labconfig/default_setting_overrides.json \
		set-default-viewer python >/dev/null
	jupyter lab notebooks --allow-root --LabApp.extension_manager=readonly \
		--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate

lock: .venv/installed
	uv pip compile --quiet --universal --python-version 3.10 --all-extras \
		--no-header --no-annotate pyproject.toml --output-file requirements.txt

clean:
	$(MAKE) -C responder clean
	rm -rf .venv .ansible .hypothesis .mypy_cache .pytest_cache .ruff_cache
