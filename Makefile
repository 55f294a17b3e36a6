PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt

# The tests run side by side, so each keeps to one thread.
test test-all: export OMP_NUM_THREADS = 1
test test-all: export OPENBLAS_NUM_THREADS = 1

.PHONY: demo test test-all lint docs

demo: .venv/has-core
	$(BIN)/cbr demo

test: .venv/has-test
	$(BIN)/pytest -q -n auto -m "not full"

# With the slow tests, and those that need a browser, a broker or PyTorch.
# MARK=full runs only those.
test-all: .venv/has-test-all
	$(BIN)/pytest -q -n auto -m "$(MARK)"

lint: .venv/has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: .venv/has-core
	$(BIN)/python -c "from cbr.cli.reference import reference; print(reference(), end='')" > docs/commands.md

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-core: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	touch $@

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable ".[$*]"
	touch $@
