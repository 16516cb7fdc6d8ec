PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The pinned numpy has no wheel for Python 3.15, and pip would try to build it.
PINS = $(shell $(BIN)/python -c 'import sys; sys.version_info < (3, 15) and print("--constraint constraints.txt")')

# The oldest release that pyproject.toml allows.
OLDEST_RAY := 2.52.0

# The tests that start no cluster and few processes, and compile little but the built-in learners.
QUICK := tests/lcscore tests/plugins/test_mistakes.py tests/plugins/test_short_cuts.py \
	tests/sweep/cli/test_commands.py::test_generated_docs_are_current \
	$(addprefix tests/sweep/,analysis plan study/test_study.py execute/test_scheduler.py \
	execute/test_batches.py report/test_finding.py search/test_bisection.py test_results.py) \
	-k 'not (gymnasium or test_held_out or test_idle or sklearn or the_cpu or accelerator)'

.PHONY: demo quick test test-oldest-ray lint docs stamp wheel pins

# A real sweep, its ranked table, and its report.
demo: $(VENV)/.installed
	$(BIN)/lcs-sweep run demo
	$(BIN)/lcs-sweep report results/demo

quick: lint
	$(BIN)/python -m pytest --quiet --numprocesses 2 --dist loadfile $(QUICK)

# A test that lacks a program is skipped, and the summary says what to install.
test: $(VENV)/.installed-dev
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile

# A private instance and a joined cluster, under strace.
test-oldest-ray: build/ray-$(OLDEST_RAY)/.installed
	$(<D)/bin/python -m pytest tests/sweep/execute/test_ray.py -k stays_on_loopback

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# After a change to a parameter or a column.
docs: $(VENV)/.installed
	$(BIN)/python docs/generate.py

# After an edit of lcscore that changes no built-in's numbers, so that runs keep their ids.
stamp: $(VENV)/.installed-dev
	$(BIN)/python -m pytest --quiet tests/lcscore/test_fingerprints.py -k recorded
	$(BIN)/python -m pytest --quiet tests/lcscore/test_reuse.py
	$(BIN)/python lcscore/stamp.py

wheel: $(VENV)/.installed-dev
	$(BIN)/python -m build --wheel --no-isolation

# Pin the newest versions that pyproject.toml allows. Use the oldest Python that it allows.
pins:
	$(PYTHON) -m venv --clear build/pins
	build/pins/bin/pip install --quiet --editable '.[dev]'
	(echo '# Written by `make pins`.'; build/pins/bin/pip freeze --exclude-editable) > constraints.txt

# Not `python`, which is left behind even when `venv` fails, as on Debian without python3-venv.
$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed: make PYTHON=python3.12 ...")'
	$(PYTHON) -m venv $(VENV)

# An environment with one release of Ray, and all else as pinned.
build/ray-%/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv --clear $(@D)
	sed 's/^ray==.*/ray==$*/' constraints.txt > $(@D)/constraints.txt
	$(@D)/bin/pip install --quiet --disable-pip-version-check --no-compile --constraint $(@D)/constraints.txt --editable . pytest
	@echo > $@

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check $(PINS) --editable .
	@echo > $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check $(PINS) --editable '.[dev]'
	@echo > $(VENV)/.installed; echo > $@
