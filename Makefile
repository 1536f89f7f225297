PYTHON ?= python3
CORES ?= 2
BIN := .venv/bin

.PHONY: install demo test test-quick test-lowest lint format generated docs lock

install: .venv/installed

.venv/installed: pyproject.toml envs/constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint envs/constraints.txt --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/snakemake --cores $(CORES)

# One worker more than cores: the tests of Slurm and of servers mostly wait.
test: install
	$(BIN)/pytest --numprocesses $$(($(CORES) + 1)) --dist loadfile --no-loadscope-reorder

# No workflow, server, browser or real data. The first run also compiles the Numba kernels.
test-quick: install
	$(BIN)/pytest --numprocesses $(CORES) --dist worksteal -m 'not slow'

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow/rules
	$(BIN)/snakemake --lint

format: install
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format --quiet .
	$(BIN)/snakefmt Snakefile workflow/rules

# Files written from definitions in the code; a test fails when one is stale.
generated: install
	$(BIN)/python -m wikicast.config > config/config.yaml
	$(BIN)/python docs/tools/generate.py

# The manual as a site. Any warning, such as a broken link or a page that docs/index.md lacks, fails it.
docs: install
	rm -rf site
	$(BIN)/sphinx-build --quiet --fail-on-warning --nitpicky --conf-dir docs . site

# Pin what .venv holds now, for the conda environments too.
lock:
	$(BIN)/pip freeze --exclude-editable > envs/constraints.txt
	$(BIN)/python envs/generate.py

# The quick tests, with each declared dependency at its lower bound. Run it after changing a bound.
test-lowest:
	$(PYTHON) -m venv --clear .venv-lowest
	.venv-lowest/bin/pip install --quiet uv
	.venv-lowest/bin/uv pip install --quiet --python .venv-lowest --resolution lowest-direct --editable '.[dev]'
	.venv-lowest/bin/pytest --numprocesses $(CORES) --dist worksteal -m 'not slow'
